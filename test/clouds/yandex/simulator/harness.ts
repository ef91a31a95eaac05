import { expect } from 'chai';
import { startYandex, type YandexSimulator } from '../../../../src/sandbox/yandex/simulator.ts';
import { ManualClock } from '../../../support/manual-clock.ts';
import { RawClient, yandexContract } from './client.ts';

const STEP_MS = 20;

type Request = [method: string, path: string, body?: unknown, headers?: Record<string, string>];

/** A simulator whose time moves only when a test waits for an operation, or takes a `step`. */
class Harness {
  readonly cloud: YandexSimulator;
  readonly clock: ManualClock;
  readonly api: RawClient;
  readonly #violations: string[];

  constructor(cloud: YandexSimulator, clock: ManualClock, violations: string[]) {
    this.cloud = cloud;
    this.clock = clock;
    this.api = new RawClient(cloud, 'demo', this.step);
    this.#violations = violations;
  }

  readonly step = () => this.clock.advance(STEP_MS);

  /** A request that the contract allows and the cloud refuses. Gives the HTTP status. */
  readonly refused = async (code: number, message: RegExp, ...request: Request) => {
    const { status, body } = await this.api.send(...request);
    expect(body.code, JSON.stringify(body)).to.equal(code);
    expect(body.message).to.match(message);
    return status;
  };

  /** A request that breaks the contract on purpose. */
  readonly malformed = async (message: RegExp, ...request: Request) => {
    expect(await this.offContract(() => this.refused(3, message, ...request))).to.equal(400);
  };

  readonly offContract = async <Result>(send: () => Promise<Result>) => {
    const before = this.#violations.length;
    const result = await send();
    this.#violations.length = before;
    return result;
  };

  /** A request that is accepted, and whose operation ends in an error. */
  readonly fails = async (code: number, message: RegExp, ...request: Request) => {
    const operation = await this.api.wait(await this.api.call(...request));
    expect(operation.error?.code, JSON.stringify(operation)).to.equal(code);
    expect(operation.error.message).to.match(message);
    expect(operation).not.to.have.property('response');
  };
}

/** A test on a simulator of its own, all of whose exchanges must keep to the contract. */
export function simulated(title: string, test: (harness: Harness) => Promise<void>) {
  it(title, async () => {
    const { onExchange, violations } = yandexContract();
    const clock = new ManualClock();
    const cloud = await startYandex({ clock, onExchange });
    try {
      await test(new Harness(cloud, clock, violations));
      expect(violations).to.deep.equal([]);
    } finally {
      await cloud.close();
    }
  });
}
