import { expect } from 'chai';
import { signatureHeaders } from '../../../src/clouds/huawei-iec/signing.ts';
import { SITES } from '../../../src/sandbox/huawei-iec/seed.ts';
import { startIec, type IecSimulator } from '../../../src/sandbox/huawei-iec/simulator.ts';
import { eventually } from '../../support/eventually.ts';
import { SkippingClock } from '../../support/skipping-clock.ts';
import { openAdapter } from './adapter.ts';
import { SIGNER, VECTORS } from './vectors.ts';

const MINUTE_MS = 60_000;
const NO_SUCH_VM = '00000000-0000-4000-8000-000000000000';

describe('IEC: the client', () => {
  let clock: SkippingClock;
  let simulator: IecSimulator;
  const opened = [];
  const open = ({ http = {}, ...overrides } = {}) =>
    opened[opened.push(openAdapter(simulator, { ...overrides, http: { clock, ...http } })) - 1];
  const failure = (call: Promise<unknown>) =>
    call.then(
      () => expect.fail('It did not fail.'),
      (error) => error,
    );

  beforeEach(async () => {
    clock = new SkippingClock();
    simulator = await startIec({ clock });
  });
  afterEach(() => Promise.all([...opened.splice(0).map((adapter) => adapter.close()), simulator.close()]));

  describe('signs', () => {
    // One request in 1000 s, so a second one waits until the test moves the clock.
    const SLOW = { requestsPerSecond: 0.001 };
    const signedDates = () => new Set(simulator.requests.list().map(({ headers }) => headers['x-sdk-date']));

    for (const { path, authorization, securityToken, ...request } of VECTORS) {
      it(`${request.method} ${path} as Huawei's SDK does`, () => {
        const url = new URL(`https://${SIGNER.host}${path}`);
        const headers = signatureHeaders(
          { ...request, url },
          { ...SIGNER, securityToken },
          SIGNER.domainId,
          SIGNER.now,
        );
        expect(headers).to.include({
          authorization,
          'x-sdk-date': SIGNER.date,
          'x-domain-id': SIGNER.domainId,
        });
      });
    }

    it('after a wait in the rate limiter, not before it', async () => {
      const adapter = open({ http: SLOW });
      const [first, second] = [adapter.list(), adapter.list()];
      await first;
      clock.skip(20 * MINUTE_MS);
      expect((await second).vms).to.deep.equal([]);
      expect(signedDates().size).to.equal(2);
    });

    it('a retry afresh', async () => {
      simulator.faults.drop({});
      const reports = [];
      const listing = open({ http: { ...SLOW, onReply: ({ status }) => reports.push(status) } }).list();
      await eventually(() => expect(reports).to.deep.equal([0]));
      clock.skip(20 * MINUTE_MS);
      await listing;
      expect(reports).to.deep.equal([0, 200]);
      expect(signedDates().size).to.equal(2);
    });

    it('a redirect for its new path, and nothing for another origin', async () => {
      const other = await startIec({ clock });
      try {
        simulator.faults.answer({}, { status: 307, headers: { location: '/v1/cloudservers?limit=5' } });
        expect((await open().list()).vms).to.deep.equal([]);
        simulator.faults.answer({}, { status: 307, headers: { location: `${other.endpoint}/cloudservers` } });
        await failure(open().list());
        expect(other.requests.list()[0].headers).not.to.have.any.keys('authorization', 'x-domain-id');
      } finally {
        await other.close();
      }
    });
  });

  describe('tells', () => {
    for (const [minutes, words] of [
      [20, '20 min behind'],
      [-90, '90 min ahead of'],
    ] as const) {
      it(`a clock ${words} Huawei's from a wrong key`, async () => {
        simulator.configure({ clockAheadMs: minutes * MINUTE_MS });
        const { kind, message } = await failure(open().list());
        expect(kind).to.equal('unavailable');
        expect(message).to.include(`clock is ${words} Huawei's`).and.not.to.include('key');
      });
    }

    it('a wrong key from a clock that is off by less than Huawei minds, and then pauses', async () => {
      simulator.configure({ clockAheadMs: 10 * MINUTE_MS });
      const files = {
        accessKey: simulator.key.accessKey,
        secretKey: 'x'.repeat(40),
        securityToken: 'the-temporary-token',
      };
      const adapter = open({ files });
      const { kind, message } = await failure(adapter.list());
      expect(kind).to.equal('credentials');
      expect(message).to.include('turned the access key down').and.to.include('signature fail');
      expect(message).not.to.match(/clock|the-temporary-token/);

      await failure(adapter.list());
      expect(simulator.requests.count()).to.equal(1);
      simulator.addKey(files.accessKey, files.secretKey, files.securityToken);
      clock.skip(MINUTE_MS);
      expect((await adapter.list()).vms).to.deep.equal([]);
    });

    it("a key of another account than spec.project's", async () => {
      const { message } = await failure(open({ account: { project: SIGNER.domainId } }).list());
      expect(message).to.include('spec.project').and.to.include('X-Domain-Id');
      expect(() => open({ account: { project: 'my-account' } })).to.throw("the account's id");
    });

    it('a wrong state from a used-up quota and from a bad request, whatever the status', async () => {
      const [adapter, id] = [open(), simulator.addServer()];
      const [{ step: start }] = adapter.powerRoute('Stopped', 'Running');
      const call = { vm: await adapter.read(id), attempt: { notAfter: '2999-01-01T00:00:00Z' } } as never;
      for (const wrongStateStatus of [400, 403, 409] as const) {
        simulator.configure({ wrongStateStatus });
        expect(await failure(adapter.send(start, call))).to.include({ kind: 'conflict', unclear: false });
      }
      for (const [status, error_msg, kind] of [
        [403, '配额不足', 'quota'],
        [403, 'No permission', 'forbidden'],
        [400, 'Bad id', 'invalid'],
      ] as const) {
        simulator.faults.answer({}, { status, body: { error_code: 'IEC.0001', error_msg } });
        expect(await failure(adapter.send(start, call))).to.include({ kind });
      }
    });

    it('its own trouble from a bad request by the code, since both come as 400', async () => {
      const [adapter, id] = [open(), simulator.addServer()];
      const [{ step: stop }] = adapter.powerRoute('Running', 'Stopped');
      const call = { vm: await adapter.read(id), attempt: { notAfter: '2999-01-01T00:00:00Z' } } as never;
      for (const [error_code, error_msg, kind, unclear] of [
        ['IEC.000000', 'Failed to query the quota', 'unavailable', false],
        ['IEC.020111', 'Failed to update the VPC', 'unavailable', true],
        ['IEC.020112', 'Failed to query the VPC', 'unavailable', true],
        ['IEC.000006', 'The query parameter status is wrong', 'invalid', false],
        ['IEC.010002', 'The edge cloud is being updated', 'conflict', false],
        ['IEC.010009', 'The status of the edge cloud is failed', 'invalid', false],
      ] as const) {
        simulator.faults.answer({}, { status: 400, body: { error_code, error_msg } });
        expect(await failure(adapter.send(stop, call)), error_code).to.include({ kind, unclear });
      }
    });

    it("IEC's own not-found, in either shape, from anyone else's", async () => {
      const adapter = open();
      for (const errorShape of ['flat', 'nested'] as const) {
        simulator.configure({ errorShape });
        expect(await adapter.read(NO_SUCH_VM)).to.equal(undefined);
      }
      const gateway = { error_code: 'APIG.0101', error_msg: 'No such API' };
      const proxies = [
        { code: 404, message: 'Not Found' },
        { error: { code: '404', message: 'Not Found' } },
        'Not Found',
      ];
      for (const reply of [
        ...[undefined, gateway, ...proxies].map((body) => ({ status: 404, body })),
        { status: 200, body: {} },
      ]) {
        simulator.faults.answer({}, reply);
        expect(await failure(adapter.read(NO_SUCH_VM)), JSON.stringify(reply)).to.include({
          kind: 'unavailable',
        });
      }
    });
  });

  describe('lists', () => {
    for (const offsetMeans of ['pageFrom0', 'pageFrom1', 'row'] as const) {
      it(`every VM where an offset means ${offsetMeans}`, async () => {
        simulator.configure({ offsetMeans, largestPage: 3 });
        const ids = Array.from({ length: 8 }, () => simulator.addServer());
        const { vms, unreachableZones } = await open().list();
        expect([vms.map(({ id }) => id), unreachableZones]).to.deep.equal([ids, []]);
      });
    }

    it('images in pages that IEC takes', async () => {
      const adapter = open();
      const { spec } = await adapter.describe((await adapter.read(simulator.addServer()))!);
      expect(spec.image).to.equal('debian-12');
    });

    it('past a full page whose count is only its own', async () => {
      const servers = Array.from({ length: 1001 }, (_, index) => ({ id: `${index}`, status: 'ACTIVE' }));
      for (const page of [servers.slice(0, 1000), servers.slice(1000)])
        simulator.faults.answer({}, { status: 200, body: { count: page.length, servers: page } });
      expect((await open().list()).vms).to.have.length(1001);
    });

    for (const [path, body] of [
      ['/ports', { count: 1, ports: [] }],
      ['/ports', { count: 0, ports: [] }],
      ['/subnets', { count: 5 }],
      ['/images', { total: 2, images: [] }],
    ] as const) {
      it(`nothing from ${JSON.stringify(body)} at ${path}, which lacks what is known to exist`, async () => {
        const adapter = open();
        const vm = await adapter.read(simulator.addServer());
        simulator.faults.answer({ path }, { status: 200, body }, { times: Infinity });
        expect(await failure(adapter.describe(vm!))).to.include({ kind: 'unavailable' });
      });
    }

    it('nothing as complete if a site is faulty, a page is short, or the reply is no list', async () => {
      const adapter = open();
      simulator.faults.answer({}, { status: 200, body: {} });
      expect(await failure(adapter.list())).to.include({ kind: 'unavailable' });
      simulator.faults.answer({}, { status: 200, body: { count: 1, servers: [] } });
      expect((await adapter.list()).unreachableZones).to.deep.equal(['*']);
      simulator.configure({ faultySites: [SITES.wuhan.id] });
      expect((await adapter.list()).unreachableZones).to.deep.equal(['*']);
    });
  });

  describe('reads a key', () => {
    const csv = () => simulator.credentialsCsv();
    const good = {
      'with a BOM and CRLF': () => ({ 'credentials.csv': `\uFEFF${csv().replaceAll('\n', '\r\n')}\r\n` }),
      'that a spreadsheet has saved': () => ({ 'keys.csv': `sep=;\n${csv().replaceAll(',', ';')};;\n` }),
      'in parts, with line breaks': () => ({
        accessKey: `${simulator.key.accessKey}\n`,
        secretKey: `\uFEFF${simulator.key.secretKey}\r\n`,
      }),
    };
    for (const [title, files] of Object.entries(good)) {
      it(title, async () => expect((await open({ files: files() }).list()).vms).to.deep.equal([]));
    }

    it('and names what is wrong with a bad one, without quoting it', () => {
      const { accessKey, secretKey } = simulator.key;
      const bad = [
        [{ a: '', b: '' }, 'no key "credentials.csv" (its keys: a, b)'],
        [{ accessKey }, 'both accessKey and secretKey'],
        [{ accessKey: secretKey, secretKey: accessKey }, 'swapped'],
        [{ accessKey: '', secretKey }, 'id is empty'],
        [{ accessKey, secretKey: `${secretKey} x` }, 'has spaces'],
        [{ accessKey, secretKey, securityToken: 'a\nb' }, 'security token'],
        [{ file: Buffer.from(csv()).toString('base64') }, 'not base64-encoded'],
        [{ file: Buffer.from(csv(), 'utf16le') }, 'not UTF-8'],
        [{ file: csv().split('\n')[0] }, 'holds 0 access keys'],
        [{ file: csv() + csv().split('\n')[1] }, 'holds 2 access keys'],
        [{ file: csv().slice(0, -30) }, 'cut short'],
      ] as const;
      for (const [files, words] of bad) {
        expect(() => open({ files }))
          .to.throw(words)
          .with.property('message')
          .that.does.not.include(secretKey);
      }
    });
  });
});
