import { expect } from 'chai';
import { readDescription, withMarker } from '../../../../src/clouds/huawei-iec/marker.ts';
import { leftoversAmong } from '../../../../src/plan/leftovers.ts';
import { leftoversIn } from '../../../support/drover.ts';
import { setStatus } from '../../../support/instances.ts';
import { BASIC } from '../../../support/world.ts';
import { created, CREATION, edited, REPLACEMENT, settled, simulated, UNASKED } from './support.ts';

const LONGEST_TEXT = 'd'.repeat(22);

describe('IEC: the marker, in a description of 85 characters', () => {
  const owner = {
    ...{ instance: '0123456789abcdef01234567', attempt: 'aaaabbbbcccc', adopted: false },
    ...{ namespace: 'shop', cluster: 'prod' },
  };
  const [namespace, cluster] = ['n'.repeat(63), '7c0e2f4a-5b1d-4c3e-9a68-0d2f6b8e1a47'];

  it('is a stored format, with hashes only for the names that do not fit', () => {
    const ids = 'ASNFZ4mrze8BI0Vnqqq7u8zM3d3u7v__m';
    expect(withMarker('', owner, 'ddddeeeeffff')).to.equal(`[drover:${ids}:shop:prod]`);
    expect(withMarker('Text', { ...owner, cluster }, 'ddddeeeeffff')).to.equal(
      `Text [drover:${ids}:shop:#8e734bb6]`,
    );
    const shortest = withMarker(LONGEST_TEXT, { ...owner, namespace, cluster }, 'ddddeeeeffff');
    expect(shortest).to.equal(`${LONGEST_TEXT} [drover:${ids}:#a38f4d7c:#8e734bb6]`).and.to.have.length(85);
  });

  it("reads as 0.1.0's does", () => {
    const former = `Text [drover:${owner.instance}:shop:prod:aaaabbbbcccc:ddddeeeeffff:m]`;
    for (const description of [former, withMarker('Text', owner, 'ddddeeeeffff')])
      expect(readDescription(description)).to.deep.include({ owner, text: 'Text', builtBy: 'ddddeeeeffff' });
  });

  it('makes a leftover only of its own namespace, though that is a hash', () => {
    const found = readDescription(withMarker('', { ...owner, namespace, cluster })).owner!;
    const claims = { instances: new Set<string>(), ids: new Set<string>() };
    const count = (scope: string) =>
      leftoversAmong([{ kind: 'vm', id: 'a', owner: found }], cluster, claims, scope).length;
    expect([count(namespace), count('other')]).to.deep.equal([1, 0]);
  });

  simulated('leaves room for 22, and finds its VM and its former object by the hashes', async (world) => {
    await created(world, { ...UNASKED, description: LONGEST_TEXT }, CREATION);
    const { id, description } = await edited(world, { machineType: 'c6.xlarge.2' }, REPLACEMENT);
    expect(description).to.match(/:#\w{8}:#\w{8}\]$/);
    await setStatus(world, () => ({}));
    expect(await settled(world, [])).to.include({ id });

    await world.edit('web', { deletionPolicy: 'Orphan' });
    await world.delete('web');
    await world.gone('web');
    expect((await leftoversIn(world)).map((each) => [each.id, each.formerObject])).to.deep.equal([
      [world.cloud.keepVm(id), { namespace: world.namespace, name: 'web' }],
    ]);
  });

  simulated("says how much of an adopted VM's description has to go, and takes the spec's", async (world) => {
    const id = await world.cloud.makeVm('legacy', { team: 'd'.repeat(60) });
    await world.apply('web', { ...BASIC, adopt: { id } });
    await world.reason('web', 'OperationFailed', 'Shorten it to 22');
    expect((await edited(world, { description: 'Short' })).description).to.match(/^Short \[drover/);
  });
});
