import { expect } from 'chai';
import { retryAfterMs, safeText } from '../../../src/clouds/shared/transport.ts';

describe("a cloud's error text", () => {
  const secret = `p'a"s\\s\né😀<&`;

  for (const [form, quoted] of Object.entries({
    'as it is': secret,
    'in base64': Buffer.from(secret).toString('base64'),
    'in JSON': JSON.stringify(secret).slice(1, -1),
    "in Python's JSON": String.raw`p'a\"s\\s\n\u00e9\ud83d\ude00<&`,
    "in Python's repr": String.raw`p\'a"s\\s\né😀<&`,
    "in Python's ascii": String.raw`p\'a"s\\s\n\xe9\U0001f600<&`,
    'as Python bytes': String.raw`p\'a"s\\s\n\xc3\xa9\xf0\x9f\x98\x80<&`,
    'in a URL': encodeURIComponent(secret),
    'in HTML': 'p&#x27;a&quot;s\\s\né😀&lt;&amp;',
  })) {
    it(`loses a secret quoted ${form}`, () => {
      expect(safeText(`Bad value ${quoted} given`, [secret])).to.equal('Bad value [redacted] given');
    });
  }

  it('loses the whole of a secret that holds another', () => {
    expect(safeText('got pass-and-more', ['pass', 'pass-and-more'])).to.equal('got [redacted]');
  });

  it('keeps no part of a secret that is longer than the cap', () => {
    const long = 'canary'.repeat(10_000);
    expect(safeText(`Value: ${long} is too long`, [long])).to.equal('Value: [redacted] is too long');
  });

  it('stays readable when a secret is empty or one letter', () => {
    expect(safeText("bad password 'a'", ['', ' ', 'a'])).to.equal("bad password '[redacted]'");
  });

  it('becomes one line with no markup or control characters', () => {
    const page =
      '<!DOCTYPE html><html><head><style>p{}</style></head>\n<h1 id="a">502</h1>\u0000\u202eBad<br />gateway';
    expect(safeText(page, [])).to.equal('502 Bad gateway');
    expect(safeText("Error <class 'KeyError'>: 1 < 2", [])).to.equal("Error <class 'KeyError'>: 1 < 2");
  });

  it('is cut to 500 characters, between characters', () => {
    expect(safeText('<a '.repeat(3_000_000), ['secret'])).to.have.length(500);
    expect(safeText('xx' + '😀'.repeat(600), [])).to.match(/😀…$/u);
  });
});

describe('Retry-After', () => {
  it('is read as seconds or a date, within reason', () => {
    const now = Date.parse('2030-01-01T00:00:00Z');
    const values = ['7', 'Tue, 01 Jan 2030 00:00:30 GMT', '999999', '0', 'soon', undefined];
    const waits = values.map((value) => retryAfterMs({ headers: { 'retry-after': value } }, now));
    expect(waits).to.deep.equal([7000, 30_000, 900_000, undefined, undefined, undefined]);
  });
});
