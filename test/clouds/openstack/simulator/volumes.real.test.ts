import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, refuses } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { UNKNOWN_ID, useProject } from './project.ts';
import { VOLUMES, type TestServer } from './test-server.ts';

describe('Cinder, and the volumes of a server', () => {
  const project = useProject();
  const { ids, prefix } = project;
  let server: TestServer;
  let data: Json;
  let rootId: string;
  const attachments = () => `${server.path}/os-volume_attachments`;
  const attach = (volumeId: string) => project.nova.post(attachments(), { volumeAttachment: { volumeId } });
  const extend = (version: string, new_size: number) =>
    project.cinder.at(`volume ${version}`).post(`/volumes/${data.id}/action`, { 'os-extend': { new_size } });

  before(async () => {
    const source = { source_type: 'image', uuid: ids.imageA, destination_type: 'volume' };
    const root = { ...source, boot_index: 0, volume_size: 1, delete_on_termination: true };
    [server, data] = await Promise.all([
      project.boot({ imageRef: '', networks: 'none', block_device_mapping_v2: [root] }),
      project.volume({ metadata: { owner: prefix }, volume_type: names.volumeType }),
    ]);
    rootId = (await server.show())[VOLUMES][0].id;
  });

  it('shows the image of a volume-backed server only on its nameless volume', async () => {
    expect(await server.show()).to.deep.include({
      image: '',
      [VOLUMES]: [{ id: rootId, delete_on_termination: true }],
    });
    const root = await project.volumeReaches(rootId, 'in-use');
    expect(root).to.include({ name: '', bootable: 'true' });
    expect(root.volume_image_metadata.image_id).to.equal(ids.imageA);
  });

  it('finds a volume by metadata, and refuses an unknown filter only from 3.31', async () => {
    const query = `/volumes/detail?metadata=${encodeURIComponent(JSON.stringify({ owner: prefix }))}`;
    const { volumes } = await project.cinder.read(`${query}&colour=red`);
    expect(volumes).to.have.length(1);
    expect(volumes[0]).to.include({ id: data.id, volume_type: names.volumeType, bootable: 'false' });
    await refuses(400, 'Invalid filters colour', project.cinder.at('volume 3.31').get(`${query}&colour=red`));
  });

  it('refuses a volume of no size, of an unknown type or from an unknown image', async () => {
    const create = (fields: object) =>
      project.cinder.post('/volumes', { volume: { name: prefix, size: 1, ...fields } });
    await answers(400, create({ size: 0 }));
    await refuses(404, 'could not be found', create({ volume_type: 'fidelity-no' }));
    await refuses(400, 'Invalid image identifier', create({ imageRef: UNKNOWN_ID }));
  });

  it('attaches a volume once, and then refuses to delete it', async () => {
    const { volumeAttachment } = await answers(200, attach(data.id));
    expect(volumeAttachment).to.include({
      volumeId: data.id,
      serverId: server.id,
      delete_on_termination: false,
    });
    const [attachment] = (await project.volumeReaches(data.id, 'in-use')).attachments;
    expect(attachment).to.include({ server_id: server.id, device: volumeAttachment.device });
    await refuses(400, 'already attached', attach(data.id));
    await refuses(404, 'could not be found', attach(UNKNOWN_ID));
    await refuses(400, 'Volume status must be available', project.cinder.delete(`/volumes/${data.id}`));
  });

  it('grows an attached volume from 3.42, and only to a greater size', async () => {
    await refuses(400, 'to extend, currently in-use', extend('3.41', 2));
    await refuses(400, 'must be greater than current size', extend('3.42', 1));
    await answers(202, extend('3.42', 2));
    expect((await project.volumeReaches(data.id, 'in-use')).size).to.equal(2);
  });

  it('changes delete_on_termination from 2.85', async () => {
    const path = `${attachments()}/${data.id}`;
    const body = { volumeAttachment: { volumeId: data.id, delete_on_termination: true } };
    await answers(400, project.nova.at('compute 2.84').put(path, body));
    await answers(202, project.nova.at('compute 2.85').put(path, body));
    expect((await project.nova.read(path)).volumeAttachment.delete_on_termination).to.equal(true);
  });

  it('detaches any volume but the root', async () => {
    await refuses(
      400,
      'Cannot detach a root device volume',
      project.nova.delete(`${attachments()}/${rootId}`),
    );
    await answers(202, project.nova.delete(`${attachments()}/${data.id}`));
    expect((await project.volumeReaches(data.id, 'available')).attachments).to.eql([]);
    await server.until((seen) => seen[VOLUMES].length === 1);
    await answers(404, project.nova.delete(`${attachments()}/${data.id}`));
  });

  it('reimages the same boot volume from 2.93', async () => {
    await refuses(400, 'different image', server.act('rebuild', { imageRef: ids.imageB }, '2.92'));
    const rebuilt = await server.run('rebuild', { imageRef: ids.imageB }, 'ACTIVE');
    expect(rebuilt).to.deep.include({ image: '', [VOLUMES]: [{ id: rootId, delete_on_termination: true }] });
    expect((await project.volumeReaches(rootId, 'in-use')).volume_image_metadata.image_id).to.equal(
      ids.imageB,
    );
  });

  it('only reserves the volumes of an offloaded server, but counts a new one as attached', async () => {
    await server.run('shelve', null, 'SHELVED_OFFLOADED');
    await server.until((seen) => !seen.hostId);
    expect((await project.volumeReaches(rootId, 'reserved')).attachments).to.eql([]);
    expect((await answers(200, attach(data.id))).volumeAttachment.device).to.equal(null);
    await project.volumeReaches(data.id, 'in-use');
  });

  it('deletes with the server only the volumes marked for it', async () => {
    await server.delete();
    await project.gone(project.cinder, `/volumes/${rootId}`);
    expect((await project.volumeReaches(data.id, 'available')).attachments).to.eql([]);
  });
});
