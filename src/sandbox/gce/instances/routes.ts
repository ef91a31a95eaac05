import type { Call, ComputeRoutes } from '../compute/call.ts';
import { aggregatedList, list } from '../compute/lists.ts';
import { invalid, notReady } from '../protocol/errors.ts';
import { link } from '../protocol/formats.ts';
import { findInstance } from './action.ts';
import { attachmentRoutes } from './attachments.ts';
import { insertInstance } from './create.ts';
import { interfaceRoutes } from './interfaces.ts';
import { powerRoutes } from './power.ts';
import { setterRoutes } from './setters.ts';
import { updateInstance } from './update.ts';
import { instanceView } from './views.ts';

function serialPort(call: Call, name: string): object {
  const { status, path, serialOutput } = findInstance(call, name);
  const [port, from] = [call.query.get('port') ?? '1', call.query.get('start') ?? '0'];
  if (!/^[1-4]$/.test(port)) throw invalid('port', port, 'Must be from 1 to 4.');
  if (!/^-?\d+$/.test(from)) throw invalid('start', from, 'Must be an integer.');
  if (status !== 'RUNNING') throw notReady(path);
  const output = port === '1' ? serialOutput : '';
  const contents = output.slice(Number(from));
  return {
    kind: 'compute#serialPortOutput',
    contents,
    start: String(output.length - contents.length),
    next: String(output.length),
    selfLink: link(call.version, `${path}/serialPortOutput`),
  };
}

export const instanceRoutes: ComputeRoutes = {
  'GET /instances/:name': (call, name) => instanceView(call, findInstance(call, name)),
  'GET /instances': (call) => list(call, 'instance', call.project.instances, instanceView),
  'POST /instances': insertInstance,
  'PUT /instances/:name': updateInstance,
  'GET /instances/:name/serialPort': serialPort,
  ...powerRoutes,
  ...setterRoutes,
  ...attachmentRoutes,
  ...interfaceRoutes,
};

export const allInstances = (call: Call) =>
  aggregatedList(call, 'instance', call.project.instances, instanceView);
