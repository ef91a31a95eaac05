import type { Clock } from '../../runtime/clock.ts';
import { Contents } from '../simulator/contents.ts';
import type { Ids } from '../simulator/ids.ts';
import { Timers } from '../simulator/timers.ts';
import { Tokens } from './auth/tokens.ts';
import { Collection, type Resource } from './collection.ts';
import type { MachineType, Project } from './model.ts';
import { newId } from './protocol/formats.ts';
import type { GceSettings } from './settings.ts';

/** The state that all services share. */
export class Cloud {
  readonly clock: Clock;
  readonly settings: GceSettings;
  readonly timers: Timers;
  /** A disk goes by its name, and a snapshot by its path. */
  readonly contents = new Contents(() =>
    [...this.projects.values()].flatMap(({ disks, snapshots }) => [
      ...disks.all().map(({ name }) => name),
      ...snapshots.all().map(({ path }) => path),
    ]),
  );
  readonly ids: Ids;
  readonly tokens: Tokens;
  readonly projects = new Map<string, Project>();
  /** The same for every project, so their paths begin at the zone. */
  readonly machineTypes = new Collection<MachineType>();

  constructor(clock: Clock, settings: GceSettings, ids: Ids) {
    this.ids = ids;
    this.clock = clock;
    this.settings = settings;
    this.timers = new Timers(clock);
    this.tokens = new Tokens(clock);
  }

  newResource(project: Project, scope: string, kind: string, name: string): Resource {
    const path = `projects/${project.name}/${scope}/${kind}/${name}`;
    return { id: newId(this.ids, kind), name, scope, path, createdAtMs: this.clock.now() };
  }

  findProject(test: (project: Project) => boolean): Project | undefined {
    return [...this.projects.values()].find(test);
  }
}
