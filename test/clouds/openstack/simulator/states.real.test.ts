import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, refuses, type Answer } from '../member.ts';
import { UNKNOWN_ID, useProject } from './project.ts';
import { TASK, ZONE, type TestServer } from './test-server.ts';

describe('Nova: actions by state', () => {
  const project = useProject();
  let server: TestServer;
  let volumeId: string;

  const attempts: Record<string, () => Promise<Answer>> = {
    stop: () => server.act('os-stop'),
    start: () => server.act('os-start'),
    softReboot: () => server.act('reboot', { type: 'SOFT' }),
    hardReboot: () => server.act('reboot', { type: 'HARD' }),
    resize: () => server.act('resize', { flavorRef: project.ids.large }),
    confirm: () => server.act('confirmResize'),
    revert: () => server.act('revertResize'),
    rebuild: () => server.act('rebuild', { imageRef: project.ids.imageB }),
    shelve: () => server.act('shelve'),
    unshelve: () => server.act('unshelve'),
    suspend: () => server.act('suspend'),
    resume: () => server.act('resume'),
    pause: () => server.act('pause'),
    unpause: () => server.act('unpause'),
    password: () => server.act('changePassword', { adminPass: 'not-a-secret' }),
    metadata: () => project.nova.post(`${server.path}/metadata`, { metadata: { a: 'b' } }),
    tags: () => project.nova.put(`${server.path}/tags`, { tags: ['a'] }),
    interface: () =>
      project.nova.post(`${server.path}/os-interface`, {
        interfaceAttachment: { net_id: project.ids.network },
      }),
    volume: () =>
      project.nova.post(`${server.path}/os-volume_attachments`, { volumeAttachment: { volumeId } }),
  };

  /** Tries everything but `allowed`, which would change the state. */
  async function refusesAllBut(allowed: string, words = '') {
    const tried = Object.keys(attempts).filter((name) => !allowed.split(' ').includes(name));
    const replies = await Promise.all(tried.map((name) => attempts[name]!()));
    const surprises = replies.flatMap(({ status, body }, index) =>
      status === 409 && body.conflictingRequest.message.includes(words)
        ? []
        : `${tried[index]}: ${status} ${JSON.stringify(body)}`,
    );
    expect(surprises).to.eql([]);
  }

  before(async () => {
    [server, { id: volumeId }] = await Promise.all([project.boot(), project.volume()]);
  });

  it('ACTIVE refuses only what undoes another state, and logs no refusal', async () => {
    for (const name of ['start', 'confirm', 'revert', 'unshelve', 'resume', 'unpause']) {
      await refuses(409, 'while it is in vm_state active', attempts[name]!());
    }
    expect((await server.actions()).map(({ action }) => action)).to.eql(['create']);
  });

  it('a lock stops all but tags and renaming', async () => {
    await answers(202, server.act('lock', { locked_reason: 'audit' }));
    expect(await server.show()).to.include({ locked: true, locked_reason: 'audit' });
    await refusesAllBut('tags password', 'is locked');
    await refuses(409, "is in an invalid state for 'changePassword'", attempts.password!());
    await refuses(409, 'is locked', project.nova.delete(server.path));
    await refuses(409, 'is locked', server.act('forceDelete'));
    await answers(200, attempts.tags!());
    await answers(200, project.nova.put(server.path, { server: { name: `${project.prefix}-renamed` } }));
    await answers(202, server.act('unlock'));
    expect(await server.show()).to.include({ locked: false, locked_reason: null });
  });

  it('PAUSED', async () => {
    expect(await server.run('pause', null, 'PAUSED')).to.include({ 'OS-EXT-STS:power_state': 3 });
    await refusesAllBut('unpause hardReboot shelve metadata tags interface volume', 'vm_state paused');
    await server.run('unpause', null, 'ACTIVE');
  });

  it('SUSPENDED', async () => {
    await server.run('suspend', null, 'SUSPENDED');
    await refusesAllBut('resume hardReboot shelve metadata tags', 'vm_state suspended');
    await server.run('resume', null, 'ACTIVE');
  });

  it('RESCUE', async () => {
    await server.run('rescue', null, 'RESCUE');
    await refusesAllBut('', 'vm_state rescued');
    await server.run('unrescue', null, 'ACTIVE');
  });

  it('SHUTOFF', async () => {
    expect(await server.run('os-stop', null, 'SHUTOFF')).to.include({ 'OS-EXT-STS:power_state': 4 });
    await refusesAllBut(
      'start hardReboot resize rebuild shelve metadata tags interface volume',
      'vm_state stopped',
    );
  });

  it('VERIFY_RESIZE, which a stopped server leaves still stopped', async () => {
    await server.run('resize', { flavorRef: project.ids.medium }, 'VERIFY_RESIZE');
    await refusesAllBut('confirm revert volume', 'vm_state resized');
    expect((await server.run('confirmResize', null, 'SHUTOFF')).flavor.original_name).to.equal(names.medium);
  });

  it('SHELVED_OFFLOADED, which has no host or zone, keeps its port and wakes up running', async () => {
    const [port] = await server.ports();
    await server.run('shelve', null, 'SHELVED_OFFLOADED');
    // Nova clears the host a moment after the task.
    const shelved = await server.until((seen) => !seen.hostId);
    expect(shelved).to.include({ hostId: '', [ZONE]: '' });
    expect(shelved.image.id).to.equal(project.ids.imageA);
    const snapshots = `/images?name=${shelved.name}-shelved`;
    expect((await project.glance.read(snapshots)).images).to.have.length(1);
    await refusesAllBut('unshelve volume');
    await refuses(400, 'zone is not available', server.act('unshelve', { availability_zone: 'nowhere' }));
    await answers(403, server.act('unshelve', { host: 'any' }));

    const woken = await server.run('unshelve', { availability_zone: names.zoneB }, 'ACTIVE');
    expect(woken[ZONE]).to.equal(names.zoneB);
    expect((await server.ports()).map(({ id }) => id)).to.eql([port.id]);
    expect((await project.glance.read(snapshots)).images).to.eql([]);
  });

  it('keeps some actions for administrators, and knows no others', async () => {
    await refuses(403, "Policy doesn't allow", server.act('migrate'));
    await refuses(403, "Policy doesn't allow", server.act('os-resetState', { state: 'active' }));
    await refuses(400, 'There is no such action: dance', server.act('dance'));
    await refuses(
      404,
      'could not be found',
      project.nova.post(`/servers/${UNKNOWN_ID}/action`, { pause: null }),
    );
  });

  const { delayKey } = names;
  if (!delayKey) return;

  it('a task under way stops other actions, while the status lags', async () => {
    await server.setMetadata({ [delayKey]: '4' });
    await answers(202, server.act('os-stop'));
    expect(await server.show()).to.include({ status: 'ACTIVE', [TASK]: 'powering-off' });
    await refusesAllBut(
      'metadata tags start confirm revert unshelve resume unpause',
      'task_state powering-off',
    );
    await server.setMetadata({ [delayKey]: '0' });
    await answers(200, attempts.tags!());
  });

  it('BUILD', async () => {
    server = await project.create({ networks: 'none', metadata: { [delayKey]: '4' } });
    expect(await server.until((seen) => seen[TASK] === 'spawning')).to.include({ status: 'BUILD' });
    await refusesAllBut('', 'vm_state building');
  });
});
