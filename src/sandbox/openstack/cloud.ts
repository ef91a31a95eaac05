import type { Clock } from '../../runtime/clock.ts';
import { Contents } from '../simulator/contents.ts';
import type { Ids } from '../simulator/ids.ts';
import { Timers } from '../simulator/timers.ts';
import { Storage } from './cinder/storage.ts';
import { Images } from './glance/images.ts';
import { Directory } from './keystone/directory.ts';
import { Networking } from './neutron/networking.ts';
import { Compute } from './nova/compute.ts';
import type { OpenStackSettings, Quotas } from './settings.ts';

/** Everything that one simulated OpenStack knows. */
export class Cloud {
  readonly clock: Clock;
  readonly settings: OpenStackSettings;
  readonly timers: Timers;
  /** A disk on the host goes by its server's id. */
  readonly contents = new Contents(() =>
    [
      ...this.compute.servers.all().filter(({ gone }) => !gone),
      ...this.storage.volumes.all(),
      ...this.images.table.all(),
    ].map(({ id }) => id),
  );
  readonly ids: Ids;
  readonly directory: Directory;
  readonly images: Images;
  readonly networking: Networking;
  readonly storage: Storage;
  readonly compute = new Compute();

  constructor(clock: Clock, settings: OpenStackSettings, ids: Ids) {
    this.ids = ids;
    this.clock = clock;
    this.settings = settings;
    this.timers = new Timers(clock);
    this.directory = new Directory(clock, ids);
    this.images = new Images(clock, ids);
    this.networking = new Networking(clock, ids);
    this.storage = new Storage(ids);
  }

  quotasOf(projectId: string): Quotas {
    return this.directory.projects.get(projectId)?.quotas ?? this.settings.quotas;
  }

  /** Does something one phase from now. */
  soon(callback: () => void): void {
    this.timers.after(this.settings.stepMs, callback);
  }
}
