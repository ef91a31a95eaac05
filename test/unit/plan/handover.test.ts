import { expect } from 'chai';
import { askedBy } from '../../../src/plan/fields.ts';
import { circleAround, conflictsOf } from '../../../src/plan/handover/circle.ts';
import type { Peer } from '../../../src/plan/handover/resources.ts';
import type { Json } from '../../support/json.ts';

function peer(name: string, before: Json, spec: Json, facts: object): Peer {
  const status = { applied: askedBy(before, {}, undefined), ...facts };
  return { namespace: 'ns', name, spec, status, createOnly: [], isWaiting: true };
}

const disks = (ids: string[]) => ({ dataDisks: ids.map((diskId, index) => ({ name: `d${index}`, diskId })) });
const withDisks = (name: string, has: string[], wants: string[]) =>
  peer(name, disks(has), disks(wants), { disks: has.map((id) => ({ id })) });
const withNic = (name: string, has: Json, wants: Json, shown: object = has) =>
  peer(name, { networkInterfaces: [has] }, { networkInterfaces: [wants] }, { networkInterfaces: [shown] });

/** Who each object takes to go first. */
const firsts = (...all: Peer[]) => all.map((each) => circleAround(each, all)?.first.name);

describe('objects that wait for each other', () => {
  it('agree on who goes first, in whatever order they are listed', () => {
    const ring = [withDisks('b', ['y'], ['z']), withDisks('c', ['z'], ['x']), withDisks('a', ['x'], ['y'])];
    expect(firsts(...ring)).to.deep.equal(['a', 'a', 'a']);
    expect(firsts(...ring.toReversed())).to.deep.equal(['a', 'a', 'a']);
  });

  it('are no circle in a chain, or if one keeps what it has', () => {
    const none = [undefined, undefined];
    expect(firsts(withDisks('a', ['x'], ['y']), withDisks('b', ['y'], ['free']))).to.deep.equal(none);
    expect(firsts(withDisks('a', ['x'], ['y']), withDisks('b', ['y'], ['y', 'x']))).to.deep.equal(none);
    const createOnly = { ...withDisks('b', ['y'], ['x']), createOnly: ['dataDisks'] };
    expect(firsts(withDisks('a', ['x'], ['y']), createOnly)).to.deep.equal(none);
  });

  it('let a circle that another circle waits for go first', () => {
    const outer = [withDisks('a', ['x'], ['y', 'w']), withDisks('b', ['y'], ['x'])];
    const inner = [withDisks('c', ['u', 'w'], ['v']), withDisks('d', ['v'], ['u'])];
    expect(firsts(...outer, ...inner)).to.deep.equal([undefined, undefined, 'c', 'c']);
  });

  it('prefer the member that gives up least', () => {
    const [nic, other] = [
      { network: 'n', ipv4: '10.0.0.1' },
      { network: 'n', ipv4: '10.0.0.2' },
    ];
    const a = peer(
      'a',
      { networkInterfaces: [nic] },
      { networkInterfaces: [other], ...disks(['x']) },
      { networkInterfaces: [nic] },
    );
    const b = peer('b', disks(['x']), { networkInterfaces: [nic] }, { disks: [{ id: 'x' }] });
    expect(firsts(a, b)).to.deep.equal(['b', 'b']);
  });

  it('know a disk by its path, and an IPv6 address in any spelling', () => {
    expect(firsts(withDisks('a', ['x'], ['zones/z/disks/y']), withDisks('b', ['y'], ['x']))).to.deep.equal([
      'a',
      'a',
    ]);
    const at = (ipv6: string) => ({ network: 'n', ipv6 });
    const pair = [
      withNic('a', at('fd00::a'), at('FD00:0::B')),
      withNic('b', at('fd00::b'), at('fd00::000a')),
    ];
    expect(firsts(...pair)).to.deep.equal(['a', 'a']);
  });

  it('do not mind an address that another object keeps in another network', () => {
    const at = (network: string, ipv4: string) => ({ network, ipv4 });
    const a = withNic('a', at('n', '10.0.0.1'), at('n', '10.0.0.2'));
    const keeping = (network: string) => withNic('b', at(network, '10.0.0.2'), at(network, '10.0.0.2'));
    expect(conflictsOf(a, [a, keeping('other')])).to.have.length(0);
    expect(conflictsOf(a, [a, keeping('n')])).to.have.length(1);
  });

  it('never give up a boot disk, or an interface whose public address would be lost', () => {
    const boots = (name: string, has: string, wants: string) =>
      peer(
        name,
        { bootDisk: { diskId: has } },
        { bootDisk: { diskId: wants } },
        { disks: [{ id: has, boot: true }] },
      );
    const booting = [boots('a', 'x', 'y'), boots('b', 'y', 'x')];
    expect(circleAround(booting[0], booting)?.danger?.why).to.include('boot disk');

    const at = (ipv4: string) => ({ network: 'n', ipv4, publicIP: {} });
    const exposed = (name: string, has: string, wants: string) =>
      withNic(name, at(has), at(wants), { ...at(has), publicIP: `public of ${name}` });
    const pair = [exposed('a', '10.0.0.1', '10.0.0.2'), exposed('b', '10.0.0.2', '10.0.0.1')];
    expect(circleAround(pair[0], pair)?.danger?.why).to.include('public address');
  });
});
