import { promisify } from 'node:util';
import { expect } from 'chai';
import { guardedLookup } from '../../../src/http/connector.ts';
import { parseAllowedEndpoints, refusalOfAddress } from '../../../src/http/endpoint-policy.ts';
import { failureOf } from '../../support/http.ts';

// Nothing in this file opens a socket or asks a real resolver.
describe('endpoint policy', () => {
  const strict = { allowLoopback: false };
  const refusal = (policy, address, host = address) => refusalOfAddress(policy, host, address);

  it('never allows link-local and metadata addresses, in any spelling', () => {
    const widest = { allowLoopback: true, allowed: ['0.0.0.0/0', '::/0', 'cloud.test'] };
    for (const address of [
      '169.254.169.254',
      '169.254.0.1',
      '::ffff:169.254.169.254',
      '::ffff:a9fe:a9fe',
      '::a9fe:a9fe',
      '64:ff9b::a9fe:a9fe',
      'fe80::1',
      'FE80::1%eth0',
      'fd00:ec2::254',
      'fd20:ce::254',
    ]) {
      expect(refusal(widest, address, 'cloud.test'), address).to.include('never allowed');
    }
  });

  it('allows loopback only with the flag, which it names', () => {
    for (const address of ['127.0.0.1', '127.9.9.9', '::1', '::ffff:7f00:1', '0.0.0.0', '::', '::ffff:0:0']) {
      expect(refusal(strict, address), address).to.include('--allow-loopback-endpoints');
      expect(refusal({ allowLoopback: true }, address), address).to.equal(undefined);
    }
  });

  it('allows private and public addresses by default', () => {
    for (const address of ['10.1.2.3', '192.0.2.1', '2001:db8::1', 'fd00::1', '64:ff9b::c000:201']) {
      expect(refusal(strict, address), address).to.equal(undefined);
    }
  });

  it('narrows to the listed names, domains and ranges', () => {
    const policy = {
      ...strict,
      allowed: parseAllowedEndpoints('Id.test, *.cloud.test 10.0.0.0/8,2001:db8::1'),
    };
    for (const host of ['id.test', 'ID.test.', 'a.cloud.test', 'a.b.cloud.test']) {
      expect(refusal(policy, '192.0.2.1', host), host).to.equal(undefined);
    }
    for (const host of ['cloud.test', 'notcloud.test', 'a.id.test', 'a.cloud.test.example']) {
      expect(refusal(policy, '192.0.2.1', host), host).to.include('--allowed-endpoints');
    }
    for (const address of ['10.9.9.9', '::ffff:10.0.0.1', '2001:db8::1']) {
      expect(refusal(policy, address, 'any.test'), address).to.equal(undefined);
    }
    expect(refusal(policy, '2001:db8::2')).to.include('--allowed-endpoints');
  });

  it('does not let the list open up loopback', () => {
    const policy = { ...strict, allowed: ['id.test', '127.0.0.0/8'] };
    expect(refusal(policy, '127.0.0.1', 'id.test')).to.include('--allow-loopback-endpoints');
  });

  for (const [list, message] of [
    [' , ', 'empty'],
    ['https://id.test/v3', 'is a URL'],
    ['id.test:5000', 'has a port'],
    ['10/8', 'not a CIDR'],
    ['10.0.0.0/33', 'not a CIDR'],
    ['10.0.0', 'not a host name'],
    ['10.0.0.*', 'not a host name'],
    ['*', 'not a host name'],
    ['a.*.test', 'not a host name'],
  ]) {
    it(`explains what is wrong with the list "${list}"`, () => {
      expect(() => parseAllowedEndpoints(list)).to.throw(message);
    });
  }

  describe('on looking up a name', () => {
    function lookupWith(policy, ...answers) {
      const resolve = async () => answers.shift().map((address) => ({ address, family: 4 }));
      return promisify(guardedLookup(policy, resolve));
    }

    it('checks every answer, so that a name cannot be rebound', async () => {
      const lookup = lookupWith(strict, ['192.0.2.1'], ['169.254.169.254']);
      expect(await lookup('id.test', {})).to.equal('192.0.2.1');
      expect(await failureOf(lookup('id.test', {}))).to.include({ failure: 'endpointRefused' });
    });

    it('hands the socket only the allowed addresses', async () => {
      const lookup = lookupWith(strict, ['127.0.0.1', '192.0.2.1', '169.254.0.1']);
      expect(await lookup('id.test', { all: true })).to.deep.equal([{ address: '192.0.2.1', family: 4 }]);
    });

    it('does not even resolve a name that cannot be allowed', async () => {
      const lookup = lookupWith({ ...strict, allowed: ['id.test'] });
      expect((await failureOf(lookup('other.test', {}))).message).to.include('--allowed-endpoints');
    });
  });
});
