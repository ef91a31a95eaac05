import { expect } from 'chai';
import { Metrics } from '../../src/controller/metrics.ts';
import { accountOf } from '../support/accounts.ts';
import { gaps, names, provider } from '../support/cloud-names.ts';
import { droverIn, manifestOf, yamlOf } from '../support/drover.ts';
import { ERRORS } from '../support/outages.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC } from '../support/world.ts';
import { answering } from '../support/impostors.ts';
import type { Impostor } from '../support/wire.ts';
import { inWiredWorld } from '../support/wired-world.ts';

const [USER_DATA, PASSWORD] = ['canary-user-data "quoted"\nsecond line', 'Canary-Passw0rd'];
const base64 = (text: string) => Buffer.from(text).toString('base64');

/** Refuses calls, quoting their credentials and every secret of their body, as sent and as decoded. */
function echoing(status: number, isRefused: (call) => boolean, tokens: string[]): Impostor {
  return (call) => {
    if (!isRefused(call)) return call.forward();
    const token = String(call.headers['x-auth-token'] ?? call.headers.authorization).replace(
      /^Bearer |.*Access=|, Signed.*/g,
      '',
    );
    tokens.push(token);
    const sent = call.body.toString();
    const quotes = [PASSWORD, USER_DATA].flatMap((secret) => {
      const spellings = [JSON.stringify(secret).slice(1, -1), base64(secret)].filter((each) =>
        sent.includes(each),
      );
      return spellings.length > 0 ? [secret, ...spellings] : [];
    });
    return answering(status, ERRORS[provider](status, `echo ${token} ${quotes.join(' ')} end`))(call);
  };
}

describe(`secrets that ${provider} quotes in its errors`, () => {
  for (const status of [400, 500]) {
    it(`reach no log, status, Event, metric or command's output after a ${status}`, () =>
      inWiredWorld({ syncInterval: '30s' }, async (world, { wire }) => {
        const metrics = new Metrics();
        await world.stopOperator();
        world.startOperator({ metrics });
        const hasPassword = provider === 'openstack' || Boolean(gaps.givenDisks);
        const spec = {
          ...BASIC,
          userData: { secretKeyRef: { name: 'guest', key: 'data' } },
          ...(hasPassword && {
            keyPair: undefined,
            adminPassword: { secretKeyRef: { name: 'guest', key: 'password' } },
          }),
        };
        await world.applySecret('guest', { data: USER_DATA, password: PASSWORD });
        world.secrets.push('canary-user-data', base64(USER_DATA), PASSWORD);

        const carriesUserData = ({ body }) => /canary-user-data|Y2FuYXJ5LXVzZXItZGF0/.test(body.toString());
        wire.impostor = echoing(status, carriesUserData, world.secrets);
        await world.apply('web', spec);
        await world.until('web', (_status, { message }) =>
          expect(message).to.match(/echo \[redacted\] \[redacted\]/),
        );

        wire.impostor = echoing(status, () => true, world.secrets);
        await world.reason('web', 'AccountNotReady');
        const published = JSON.stringify([await accountOf(world), await metrics.registry.metrics()]);
        for (const secret of world.secrets) expect(published).not.to.include(secret);
        await droverIn(world, ['status', 'web']);
        expect((await droverIn(world, ['plan', '-f', '-'], yamlOf(manifestOf('web', spec)))).code).to.equal(
          2,
        );

        wire.impostor = undefined;
        await world.annotate('web', 'reconcileAt', 'now');
        await world.ready('web');
      }));
  }
});

describe(`users' text, on ${provider}`, () => {
  const TEXTS = ['.*', '../../x', 'a?b=c&d#e', 'a" OR name="b', '%2e%2e%2fx', 'a\r\nX-Injected: 1'];

  scenario(
    'names only what is called just that, and changes no request',
    { simulator: {} },
    async (world) => {
      const [nic] = BASIC.networkInterfaces;
      const specs = TEXTS.flatMap((text) => [
        { ...BASIC, image: text },
        { ...BASIC, image: `${names.imageA}${text}` },
        { ...BASIC, machineType: text },
        { ...BASIC, dataDisks: [{ name: 'data', diskId: text }] },
        { adopt: { id: text } },
        ...(provider === 'gce' ? [] : [{ ...BASIC, networkInterfaces: [{ [Object.keys(nic)[0]]: text }] }]),
      ]);
      await world.cloud.makeVm();
      await Promise.all(
        specs.map((spec, index) => world.apply(`vm-${index}`, { ...spec, deletionPolicy: 'Orphan' })),
      );
      for (const index of specs.keys()) {
        await world.until(`vm-${index}`, (_status, { reason }) =>
          expect(reason, JSON.stringify(specs[index])).to.be.oneOf(['ReferenceNotFound', 'Unsupported']),
        );
      }
      expect(world.writes()).to.deep.equal([]);
      for (const { url, headers } of world.cloud.requests.list()) {
        const { pathname, searchParams } = new URL(url, 'http://cloud');
        // GCE's machine types may be given as paths, of which the last part is the name.
        const hasClimbed = /(?<!machineTypes)\/x$/.test(pathname);
        expect(
          [hasClimbed, searchParams.has('b'), searchParams.has('d'), 'x-injected' in headers],
          url,
        ).not.to.include(true);
      }
    },
  );
});
