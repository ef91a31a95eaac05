import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, refuses } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { UNKNOWN_ID, useProject } from './project.ts';
import { TASK, type TestServer } from './test-server.ts';

describe('Nova: failures', () => {
  const project = useProject();
  const { ids } = project;

  const badCreates: [string, object, string][] = [
    ['an unknown flavor', { flavorRef: UNKNOWN_ID }, 'could not be found'],
    ['an unknown image', { imageRef: UNKNOWN_ID }, 'Can not find requested image'],
    ['an image by name', { imageRef: names.imageA }, 'Invalid input for field/attribute imageRef'],
    ['an unknown key', { key_name: 'fidelity-no' }, 'Invalid key_name'],
    ['an unknown zone', { availability_zone: 'nowhere' }, 'zone is not available'],
    ['an unknown group', { security_groups: [{ name: 'fidelity-no' }] }, 'Unable to find security_group'],
    ['an unknown network', { networks: [{ uuid: UNKNOWN_ID }] }, 'could not be found'],
    ['an unknown port', { networks: [{ port: UNKNOWN_ID }] }, 'could not be found'],
    ['no networks', { networks: undefined }, "'networks' is a required property"],
    ['a dotted hostname', { hostname: 'a.b' }, 'Invalid input for field/attribute hostname'],
    ['bad user data, which it quotes', { user_data: 'plain' }, "'plain' is not a 'base64'"],
    ['an unknown field', { colour: 'red' }, "('colour' was unexpected)"],
  ];
  for (const [what, fields, words] of badCreates) {
    it(`refuses to create with ${what}`, () =>
      refuses(400, words, project.nova.post('/servers', project.serverBody(fields))));
  }

  it('accepts a server that no host can take, and then puts it in ERROR', async () => {
    const hints = { group: await project.serverGroup('affinity') };
    const first = await project.create({ networks: 'none', availability_zone: names.zoneA }, hints);
    expect((await first.reaches('ACTIVE')).server_groups).to.eql([hints.group]);
    const second = await project.create({ networks: 'none', availability_zone: names.zoneB }, hints);
    expect((await second.reaches('ERROR')).fault.message).to.include('No valid host was found');
    expect((await second.actions())[0]).to.include({ action: 'create', message: 'Error' });
    await Promise.all([first.delete(), second.delete()]);
  });

  const { failKey } = names;
  if (!failKey) return;

  it('a server that never launched can only be deleted', async () => {
    const server = await project.create({ networks: 'none', metadata: { [failKey]: 'spawn' } });
    const failed = await server.reaches('ERROR');
    expect(failed).to.include({ 'OS-SRV-USG:launched_at': null, hostId: '' });
    expect(failed.fault).to.have.keys('code', 'created', 'message');
    expect(failed.fault.message).to.include('Exceeded maximum number of retries');
    await answers(409, server.act('reboot', { type: 'HARD' }));
    await answers(409, server.act('rebuild', { imageRef: ids.imageB }));
    await answers(409, server.act('os-stop'));
    await server.delete();
  });

  describe('of a running server', () => {
    let server: TestServer;
    before(async () => (server = await project.boot({ networks: 'none' })));

    /** Gives the server at rest, and the log's entry for the request. */
    const fail = async (step: string, action: string, body: unknown = null) => {
      await server.setMetadata({ [failKey]: step });
      const answer = await server.act(action, body);
      await answers(202, answer);
      const entry = `${server.path}/os-instance-actions/${answer.headers.get('x-openstack-request-id')}`;
      const { instanceAction: logged } = await project.until(
        () => project.nova.read(entry),
        ({ instanceAction }) => instanceAction.message,
      );
      expect(logged.message).to.equal('Error');
      return { logged, after: await server.until((seen) => !seen[TASK]) };
    };

    it('a failed stop shows only in the action log, with no reason', async () => {
      const { logged, after } = await fail('power_off', 'os-stop');
      expect(after).to.include({ status: 'ACTIVE' }).and.not.to.have.property('fault');
      expect(logged.events.map(({ event, result }: Json) => [event, result])).to.eql([
        ['compute_stop_instance', 'Error'],
      ]);
      expect(logged.events[0]).to.have.keys('event', 'start_time', 'finish_time', 'result', 'hostId');
    });

    it('a failed reboot of a guest that still runs shows nowhere', async () => {
      await server.setMetadata({ [failKey]: 'power_on' });
      await server.run('reboot', { type: 'SOFT' }, 'ACTIVE');
      expect((await server.actions())[0]).to.include({ action: 'reboot', message: null });
    });

    it('a failed rebuild ends in ERROR with the new image, which a hard reboot need not cure', async () => {
      await fail('spawn', 'rebuild', { imageRef: ids.imageB });
      const broken = await server.reaches('ERROR');
      expect(broken).to.nested.include({ 'image.id': ids.imageB, 'OS-EXT-STS:power_state': 1 });
      await refuses(409, 'vm_state error', project.nova.post(`${server.path}/metadata`, { metadata: {} }));
      await refuses(409, 'vm_state error', project.nova.put(`${server.path}/tags`, { tags: [] }));
      await refuses(409, 'vm_state error', server.act('os-start'));
      await refuses(409, 'vm_state error', server.act('shelve'));
      await refuses(409, 'vm_state error', server.act('resize', { flavorRef: ids.medium }));
      await server.run('reboot', { type: 'HARD' }, 'ERROR');
      const cured = await server.run(
        'rebuild',
        { imageRef: ids.imageB, metadata: { [failKey]: '' } },
        'ACTIVE',
      );
      expect(cured).not.to.have.property('fault');
    });

    it('a failed resize ends in ERROR with the old flavor, and cannot be reverted', async () => {
      await fail('finish_migration', 'resize', { flavorRef: ids.medium });
      expect((await server.reaches('ERROR')).flavor.original_name).to.equal(names.small);
      await refuses(409, 'vm_state error', server.act('revertResize'));
      await server.run('reboot', { type: 'HARD' }, 'ACTIVE');
    });

    it('a failed delete ends in ERROR, which a stop leaves', async () => {
      await server.setMetadata({ [failKey]: 'destroy' });
      await answers(204, project.nova.delete(server.path));
      const { fault } = await server.reaches('ERROR');
      await server.run('os-stop', null, 'SHUTOFF');
      await server.setMetadata({ [failKey]: '' });
      expect(fault.message).to.include('destroy to fail');
    });

    it('a failed start leaves it stopped', async () => {
      expect((await fail('power_on', 'os-start')).after).to.include({ status: 'SHUTOFF' });
    });

    it('a failed unshelve leaves it offloaded', async () => {
      await server.setMetadata({ [failKey]: 'spawn' });
      await server.run('shelve', null, 'SHELVED_OFFLOADED');
      await server.until((seen) => !seen.hostId);
      await server.run('unshelve', null, 'SHELVED_OFFLOADED');
      const [latest] = await project.until(
        () => server.actions(),
        ([action]) => action.message,
      );
      expect(latest).to.include({ action: 'unshelve', message: 'Error' });
    });
  });
});
