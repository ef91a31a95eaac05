import { expect } from 'chai';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import { BASIC } from '../../../support/world.ts';
import { created, edited, planned, REPLACEMENT, settled, simulated, takeWrites } from './support.ts';

const [ALICE, BOB, THEIRS] = ['alice', 'bob', 'carol'].map((user) => `${user}:ssh-ed25519 AAAA${user}`);

describe('Yandex: SSH keys, of which a guest takes the first, at its first boot', () => {
  simulated('take a new VM to add, exchange or revoke', async (world) => {
    const first = await created(world, { sshKeys: [ALICE] });
    await world.cloud.change('POST', `/instances/${first.id}/updateMetadata`, {
      upsert: { 'ssh-keys': `${ALICE}\r\n${THEIRS}` },
    });
    await world.edit('web', { sshKeys: [BOB] });
    expect((await planned(world)).impact).to.equal('Replace');
    expect(takeWrites(world), 'the metadata must not hide the key that still works').to.deep.equal([]);
    await world.approve('web');
    expect((await settled(world, REPLACEMENT)).metadata['ssh-keys']).to.equal(`${BOB}\n${THEIRS}`);

    const revoked = await edited(world, { ...REPLACES_UNASKED, sshKeys: null }, REPLACEMENT);
    expect(revoked.metadata['ssh-keys']).to.equal(THEIRS);
    const added = await edited(world, { sshKeys: [ALICE] }, REPLACEMENT);
    expect(added.metadata['ssh-keys']).to.equal(`${ALICE}\n${THEIRS}`);
  });

  simulated('do so in spec.metadata too, but only the first line counts', async (world) => {
    await created(world, { ...REPLACES_UNASKED, metadata: { 'ssh-keys': ALICE } });
    await edited(world, { metadata: { 'ssh-keys': `${ALICE}\n${BOB}` } }, ['updateMetadata']);
    await edited(world, { metadata: { 'ssh-keys': BOB } }, REPLACEMENT);
    await edited(world, { metadata: null, sshKeys: [BOB] }, []);
  });

  simulated('are not taken for given to an adopted VM that booted with another', async (world) => {
    const id = world.cloud.simulator.addInstance({
      name: 'web',
      platformId: BASIC.machineType,
      metadata: { 'ssh-keys': THEIRS },
    });
    await world.apply('web', { adopt: { id }, deletionPolicy: 'Delete', sshKeys: [ALICE] });
    expect((await planned(world)).impact).to.equal('Replace');
    expect(takeWrites(world)).not.to.include('updateMetadata');
  });

  simulated('are refused if there is more than one', async (world) => {
    await world.apply('web', { ...BASIC, sshKeys: [ALICE, BOB] });
    await world.reason('web', 'Unsupported', /spec.sshKeys: .*only the first key.*userData/);
    expect(takeWrites(world)).to.deep.equal([]);
  });
});
