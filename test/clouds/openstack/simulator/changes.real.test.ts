import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, refuses } from '../member.ts';
import { UNKNOWN_ID, useProject } from './project.ts';
import { ZONE, type TestServer } from './test-server.ts';

describe('Nova: resize and rebuild', () => {
  const project = useProject();
  const { ids } = project;
  const userData = btoa('#cloud-config\n');
  let server: TestServer;

  before(async () => {
    server = await project.boot({
      availability_zone: names.zoneA,
      key_name: names.keyPair,
      user_data: userData,
      metadata: { kept: 'yes' },
      tags: ['kept'],
    });
  });

  it('refuses the same flavor, an unknown flavor and an unknown image', async () => {
    await refuses(400, 'must change flavor', server.act('resize', { flavorRef: ids.small }));
    await refuses(400, 'could not be found', server.act('resize', { flavorRef: UNKNOWN_ID }));
    await refuses(400, 'Cannot find image', server.act('rebuild', { imageRef: UNKNOWN_ID }));
    await refuses(
      400,
      'Invalid key_name',
      server.act('rebuild', { imageRef: ids.imageB, key_name: 'fidelity-no' }),
    );
  });

  it('shows the new flavor before the confirmation, and the old one after a revert', async () => {
    const resized = await server.run('resize', { flavorRef: ids.large }, 'VERIFY_RESIZE');
    expect(resized.flavor.original_name).to.equal(names.large);
    expect((await server.run('revertResize', null, 'ACTIVE')).flavor.original_name).to.equal(names.small);
  });

  it('confirms once, and keeps the zone that was asked for', async () => {
    await server.run('resize', { flavorRef: ids.medium }, 'VERIFY_RESIZE');
    await answers(204, server.act('confirmResize'));
    // 400 while the first is under way, and 409 after it.
    expect((await server.act('confirmResize')).status).to.be.oneOf([400, 409]);
    expect(await server.reaches('ACTIVE')).to.deep.include({ [ZONE]: names.zoneA, tags: ['kept'] });
  });

  it('accepts a smaller disk, and then gives up with no fault', async () => {
    const after = await server.run('resize', { flavorRef: ids.small }, 'ACTIVE');
    expect(after.flavor.original_name).to.equal(names.medium);
    expect(after).not.to.have.property('fault');
    const [latest] = await project.until(
      () => server.actions(),
      ([action]) => action.message,
    );
    expect(latest).to.include({ action: 'resize', message: 'Error' });
  });

  it('shows the new image at once, and keeps what the rebuild omits', async () => {
    const { addresses } = await server.show();
    const { server: reply } = await answers(202, server.act('rebuild', { imageRef: ids.imageB }));
    expect(reply).to.include({ status: 'REBUILD', user_data: userData, key_name: names.keyPair });
    expect(reply.image.id).to.equal(ids.imageB);
    expect(await server.reaches('ACTIVE')).to.deep.include({
      addresses,
      metadata: { kept: 'yes' },
      tags: ['kept'],
    });
  });

  it('rebuilds a stopped server to stopped, clears what is null and replaces all metadata', async () => {
    await server.run('os-stop', null, 'SHUTOFF');
    const wanted = { imageRef: ids.imageA, key_name: null, user_data: null, metadata: { only: 'this' } };
    expect((await answers(202, server.act('rebuild', wanted))).server.user_data).to.equal(null);
    expect(await server.reaches('SHUTOFF')).to.deep.include({ key_name: null, metadata: { only: 'this' } });
  });

  it('logs each accepted action, and keeps the log after deletion', async () => {
    await server.delete();
    const log = (await server.actions()).map(({ action }) => action).reverse();
    expect(log.join(' ')).to.equal(
      'create resize revertResize resize confirmResize resize rebuild stop rebuild delete',
    );
    await answers(404, project.nova.at('compute 2.20').get(`${server.path}/os-instance-actions`));
    await refuses(404, `Instance ${server.id} could not be found.`, project.nova.delete(server.path));
  });
});
