import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, Api, refuses, requestToken, send } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { UNKNOWN_ID, useProject } from './project.ts';

describe('Keystone, Glance and what Nova offers', () => {
  const project = useProject();
  const { ids } = project;
  const login = (changes: object) => requestToken(project.cloudsYaml, project.cloudName, changes);

  it('answers an unknown user and an unknown project alike', async () => {
    const user = await answers(401, login({ username: 'fidelity-nobody' }));
    expect(user.error).to.include({ code: 401, title: 'Unauthorized' });
    expect(await answers(401, login({ project_name: 'fidelity-nowhere' }))).to.eql(user);
  });

  it('shows an unscoped token no server: an empty list on Zed, and 403 under the later policy', async () => {
    const answer = await login({ project_name: undefined });
    expect((await answers(201, answer)).token).not.to.have.any.keys('project', 'catalog');
    const nova = new Api(project.nova.url, answer.headers.get('x-subject-token')!);
    const { version } = await answers(200, send('GET', nova.url.replace(project.projectId, '')));
    if (Number(version.version.split('.')[1]) <= 93)
      expect(await nova.read('/servers')).to.eql({ servers: [] });
    else await refuses(403, "Policy doesn't allow", nova.get('/servers'));
  });

  it('refuses a bad token in every service, but shows the microversions to anyone', async () => {
    const { nova, neutron, glance, cinder } = project;
    for (const url of [
      `${nova.url}/servers`,
      `${neutron.url}/ports`,
      `${glance.url}/images`,
      `${cinder.url}/volumes`,
    ]) {
      await refuses(401, 'requires authentication', send('GET', url, undefined, { 'x-auth-token': 'stale' }));
    }
    const { version } = await answers(200, send('GET', nova.url.replace(project.projectId, '')));
    expect(version).to.include({ id: 'v2.1', min_version: '2.1', status: 'CURRENT' });
  });

  it('matches whole image names, and reads a colon as an operator', async () => {
    const found = async (name: string) => (await project.glance.read(`/images?name=${name}`)).images;
    expect(await found(names.imageA.slice(0, -1))).to.eql([]);
    expect((await found(`eq:${names.imageA}`))[0]).to.include({ id: ids.imageA, status: 'active' });
    await answers(400, project.glance.get('/images?name=debian:12'));
    expect(await answers(404, project.glance.get(`/images/${UNKNOWN_ID}`))).to.include('<html>');
  });

  it('links to the next page of images by a path', async () => {
    const first = await project.glance.read(`/images?limit=1&id=in:${ids.imageA},${ids.imageB}`);
    expect(first.next).to.match(/^\/v2\/images\?/);
    const second = await project.glance.read(first.next.slice('/v2'.length));
    expect([...first.images, ...second.images].map(({ id }) => id)).to.have.members([ids.imageA, ids.imageB]);
  });

  it('shows flavors by id only, and lists zones and key pairs', async () => {
    const { nova } = project;
    expect((await nova.read(`/flavors/${ids.small}`)).flavor).to.include.keys(
      'vcpus',
      'ram',
      'disk',
      'extra_specs',
    );
    await refuses(404, 'could not be found', nova.get(`/flavors/${names.small}`));
    const { availabilityZoneInfo: zones } = await nova.read('/os-availability-zone');
    expect(zones.map(({ zoneName }: Json) => zoneName)).to.include.members([names.zoneA, names.zoneB]);
    expect((await nova.read(`/os-keypairs/${names.keyPair}`)).keypair).to.include({ type: 'ssh' });
    await refuses(404, 'not found', nova.get('/os-keypairs/fidelity-no'));
    expect((await nova.read('/limits')).limits.absolute).to.include.keys('maxTotalCores', 'totalCoresUsed');
  });
});
