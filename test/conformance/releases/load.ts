/** Puts a recorded moment back into a cluster and a simulated cloud. */
import { expect } from 'chai';
import { signatureHeaders } from '../../../src/clouds/huawei-iec/signing.ts';
import { secrets } from '../../../src/kube/resources.ts';
import { requestToken } from '../../clouds/openstack/member.ts';
import type { Json } from '../../support/json.ts';
import { provider } from '../../support/cloud-names.ts';
import { loadObject } from '../../support/load-object.ts';
import type { World } from '../../support/world.ts';
import type { Moment, RecordedCall } from './fixture.ts';

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** The headers that let a call in. */
const LOGINS = {
  openstack: async ({ secret }) => ({
    'x-auth-token': (await requestToken(secret['clouds.yaml'])).headers.get('x-subject-token'),
  }),
  gce: ({ api }) => bearer(api.token),
  yandex: ({ simulator }) => bearer(simulator.issueToken()),
  stackit: ({ simulator }) => bearer(simulator.issueToken()),
  'huawei-iec': ({ simulator: { key, domainId } }, request, now) =>
    signatureHeaders(request, key, domainId, now),
};

/** More than any work of a simulator has. */
const MAX_PHASES = 30;

export async function sendCall(
  { cloud, clock }: World,
  { service, path, body, ...call }: RecordedCall,
): Promise<Json> {
  const request = {
    ...call,
    url: new URL(cloud.account.endpoints[service] + path),
    body: body && JSON.stringify(body),
  };
  const login = await LOGINS[provider](cloud, request, clock.now());
  const reply = await fetch(request.url, { ...request, headers: { ...call.headers, ...login } });
  const text = await reply.text();
  expect(reply.status, `${call.method} ${path}: ${text}`).to.be.below(300);
  return text && JSON.parse(text);
}

/** Work that the last call began is left running if the moment is in an operation. */
export async function loadCloud(world: World, calls: RecordedCall[], isAtRest: boolean) {
  for (const [index, call] of calls.entries()) {
    await sendCall(world, call);
    const phases = isAtRest || index < calls.length - 1 ? MAX_PHASES : 0;
    for (let phase = 0; phase < phases; phase++) world.clock.skip(20);
  }
  world.cloud.requests.clear();
}

/** The status is stored as it was, but for what the cluster hands out: the time, and the version of a Secret. */
export async function loadMoment(world: World, { object, at }: Moment) {
  const secret = await world.cluster.client.get(secrets, world.ref('guest'));
  const shiftMs = world.clock.now() - at;
  const text = JSON.stringify(object.status)
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(Date.parse(time) + shiftMs).toISOString())
    .replace(/(?<=, version )\d+/g, secret!.metadata.resourceVersion);
  await loadObject(world, { ...object, status: JSON.parse(text) });
}
