/** Required by the `real-openstack` suites: turns the tests to the real cloud, and fails a run that leaves anything in it. */
import { expect } from 'chai';

process.env.DROVER_TEST_CLOUD = 'real';

const { logIn } = await import('../clouds/openstack/member.ts');
const { resourcesOf, realLogin } = await import('../clouds/openstack/test-cloud.ts');

async function holdings() {
  const { cloudsYaml, name } = await realLogin();
  return [...(await resourcesOf(await logIn(cloudsYaml, name))).keys()];
}

let before: string[];

export const mochaHooks = {
  async beforeAll() {
    before = await holdings();
  },
  async afterAll() {
    const left = (await holdings()).filter((key) => !before.includes(key));
    expect(left, 'left in the project').to.deep.equal([]);
  },
};
