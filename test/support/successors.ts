import { expect } from 'chai';
import { provider } from './cloud-names.ts';
import { ERRORS } from './outages.ts';
import type { World } from './world.ts';

/** Has the cloud refuse the successor that `cause` asks for. Gives the function that has a new process try again. */
export async function refuseSuccessor(world: World, cause: () => Promise<unknown>) {
  const reply = { status: 400, body: ERRORS[provider](400, 'No.') };
  const refusal = world.cloud.faults.answer(world.cloud.calls.create, reply, { times: Infinity });
  await cause();
  await world.reason('web', 'OperationFailed', 'refused to create the VM');
  await world.until('web', ({ operation }) => expect(operation).to.equal(undefined));
  await world.stopOperator();
  return async (edit: object = {}) => {
    refusal.remove();
    await world.edit('web', edit);
    await world.annotate('web', 'reconcileAt', 'again');
    world.startOperator();
    return world.ready('web');
  };
}
