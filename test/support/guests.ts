import { createServer } from 'node:http';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { World } from './world.ts';

export const PROBE = { httpGet: { port: 80, path: '/healthz' }, periodSeconds: 1, failureThreshold: 2 };

/**
 * One listener on loopback for each address of a VM, so that no probe leaves this machine. A guest answers 200 while the
 * cloud shows its VM running, from `bootMs` after its boot. Otherwise it drops the connection.
 */
export async function startGuests(world: World, bootMs = 0) {
  const servers = await Promise.all(
    Array.from({ length: 16 }, async (_, index) => {
      const server = createServer((request, response) => {
        if (!['/', PROBE.httpGet.path].includes(request.url)) return void response.writeHead(404).end();
        void statusAt(addresses[index]).then((status) =>
          status ? response.writeHead(status).end() : request.socket.destroy(),
        );
      });
      await once(server.listen(0, '127.0.0.1').unref(), 'listening');
      return server;
    }),
  );
  const addresses: string[] = [];
  const bootedAt = new Map<string, number>();

  async function statusAt(address: string): Promise<number | undefined> {
    const named = world.versions.findLast(({ status }) => status.networkInterfaces?.[0]?.ipv4 === address);
    const { id } = named?.status ?? {};
    const [vm, all] = await Promise.all([world.cloud.vm(id), world.cloud.guests()]).catch(() => []);
    if (vm?.power !== 'Running') return undefined;
    const boot = `${id} ${all.find((each) => each.id === id)?.boots}`;
    if (!bootedAt.has(boot)) bootedAt.set(boot, Date.now());
    return Date.now() < bootedAt.get(boot)! + bootMs
      ? undefined
      : (guests.answers.get(named.metadata.name) ?? 200);
  }

  const guests = {
    /** By an object's name, what its guest answers in place of 200. */
    answers: new Map<string, number>(),
    dial(address: string) {
      if (!addresses.includes(address)) addresses.push(address);
      return { host: '127.0.0.1', port: (servers[addresses.indexOf(address)].address() as AddressInfo).port };
    },
  };
  world.operatorSettings = { redirectProbe: guests.dial, publishEndpoints: true };
  world.afterwards.push(() => servers.forEach((server) => server.close().closeAllConnections()));
  world.startOperator();
  return guests;
}
