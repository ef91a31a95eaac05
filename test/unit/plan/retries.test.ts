import { expect } from 'chai';
import { afterError } from '../../../src/plan/advance.ts';
import { CloudError } from '../../../src/plan/errors.ts';

describe('the retries of an operation', () => {
  it('are spread out, so that VMs which were throttled together do not come back together', () => {
    const step = { action: 'stop', args: {}, summary: 'stop the VM' };
    const delays = Array.from({ length: 100 }, (_, index) => {
      const operation = { id: `op-${index}`, goal: 'Update', steps: [step], cursor: 0, retry: { count: 4 } };
      const { retry } = afterError({ operation, step, now: 0 }, new CloudError('throttled', 'Slow down.'));
      return Date.parse(retry.at);
    });
    expect(new Set(delays).size).to.be.above(90);
    for (const delay of delays) expect(delay).to.be.within(6000, 8000);
  });
});
