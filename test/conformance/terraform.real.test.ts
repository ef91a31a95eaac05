import { expect } from 'chai';
import { parse } from 'yaml';
import { ADAPTERS } from '../../src/clouds/registry.ts';
import { commit, droverIn } from '../support/drover.ts';
import { expectCalls } from '../support/instances.ts';
import { scenario } from '../support/scenario.ts';

describe("conformance: Terraform's state", () => {
  scenario('is imported as terraform state pull prints one of version 3', async (world) => {
    const id = await world.cloud.makeVm();
    const { type, idAttribute } = ADAPTERS[world.cloud.account.provider].terraform;
    const instances = [{ schema_version: 0, attributes_flat: { [idAttribute]: id, 'metadata.%': '0' } }];
    const state = { version: 4, resources: [{ mode: 'managed', type, name: 'web', instances }] };
    const { code, stdout, stderr } = await droverIn(
      world,
      ['import', '--account', 'default', '--terraform-state', '-'],
      JSON.stringify(state),
    );
    expect(code, stderr).to.equal(0);
    await commit(world, stdout);
    expect(await world.ready(parse(stdout).metadata.name)).to.include({ id });
    expectCalls(world, 'label');
  });
});
