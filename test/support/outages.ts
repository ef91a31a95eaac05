import { provider } from './cloud-names.ts';
import type { World } from './world.ts';

/** Things that go wrong with a whole cloud at once. Each gives the function that ends it. */
const ALWAYS = { times: Infinity };
const message = 'The instance could not be found.';

/** An empty list of VMs, and a 404, as the service itself words them. */
const NOTHING = {
  openstack: [{ servers: [] }, { itemNotFound: { code: 404, message } }],
  gce: [
    { kind: 'compute#instanceAggregatedList', items: {} },
    { error: { code: 404, message, errors: [{ reason: 'notFound', message }] } },
  ],
  yandex: [{}, { code: 5, message }],
  stackit: [{ items: [] }, { code: 404, msg: message }],
  'huawei-iec': [{ servers: [], count: 0 }, { itemNotFound: { code: 404, message } }],
};

/** The cloud lists no VM, and says of each that it does not exist. */
export function hideVms({ cloud: { faults, calls } }: World) {
  const [emptyList, notFound] = NOTHING[provider];
  const all = [
    faults.answer(calls.list, { status: 200, body: emptyList }, ALWAYS),
    ...[calls.read, calls.delete].map((call) => faults.answer(call, { status: 404, body: notFound }, ALWAYS)),
  ];
  return () => all.forEach((fault) => fault.remove());
}

/** Simulated only: the cloud turns down every token, key and login. */
export function endLogin({ cloud }: World) {
  const fault = cloud.simulator!.faults.answer({}, { status: 401 }, ALWAYS);
  return () => fault.remove();
}

/** An error in the cloud's own format. */
export const ERRORS = {
  openstack: (code, message) => ({ badRequest: { code, message } }),
  gce: (code, message) => ({ error: { code, message } }),
  yandex: (code, message) => ({ code: code < 500 ? 3 : 13, message }),
  stackit: (code, msg) => ({ code, msg }),
  'huawei-iec': (_code, error_msg) => ({ error_code: 'IEC.0001', error_msg }),
};
