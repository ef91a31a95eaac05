/** Moments that a cloud passes through too quickly for a test to meet them by chance. */
import { expect } from 'chai';
import { names, provider } from '../support/cloud-names.ts';
import { BASIC } from '../support/world.ts';
import { rewriting } from '../support/impostors.ts';
import { JOURNEYS } from '../support/journeys.ts';
import { expectNoWorse, replay } from './replay.ts';
import { inWiredWorld } from '../support/wired-world.ts';

const RUNNING = { status: 'ACTIVE', 'OS-EXT-STS:vm_state': 'active', 'OS-EXT-STS:power_state': 1 };

if (provider === 'openstack') {
  describe('a stop that arrives late', () => {
    it('does not take down the guest that was started after its repeat', async () => {
      const journey = JOURNEYS['resize and rebuild'];
      const clean = await replay(journey);
      const { name } = clean.points.find((point) => point.name.includes('os-stop'))!;
      expectNoWorse(await replay(journey, { name, fault: 'arrives late' }), clean);
    });
  });

  describe('a stopped server that Nova shows running at the end of its rebuild', () => {
    it('is not taken for started, though the log of actions has ended since', () =>
      inWiredWorld({}, async (world, { wire }) => {
        await world.apply('web', { ...BASIC, updatePolicy: { rebuild: 'Automatic' } });
        await world.ready('web');
        const imageB = await world.cloud.imageId(names.imageB);
        let wasShown = false;
        wire.impostor = rewriting((body) => {
          const { server } = body;
          const isOver =
            server?.image?.id === imageB && server.status === 'SHUTOFF' && !server['OS-EXT-STS:task_state'];
          if (wasShown || !isOver) return body;
          wasShown = true;
          return { server: { ...server, ...RUNNING } };
        });
        await world.edit('web', { machineType: names.medium, image: names.imageB });
        await world.ready('web');
        expect([wasShown, (await world.cloud.vms()).map(({ power }) => power)]).to.deep.equal([
          true,
          ['Running'],
        ]);
      }));
  });
}
