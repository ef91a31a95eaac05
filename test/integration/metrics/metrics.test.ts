import { expect } from 'chai';
import { names } from '../../support/cloud-names.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC } from '../../support/world.ts';

/** Each sample's value, by its name and labels as written. */
async function scrape(url: string) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.split(' ').at(-1))]),
  );
}

describe('metrics', () => {
  scenario(
    'count VMs, operations, drift and requests, and name no VM',
    { operator: false, simulator: {} },
    async (world) => {
      const url = await world.spawnOperator().url;
      await world.apply('alpha-vm', BASIC);
      await world.apply('beta-vm', { ...BASIC, machineType: `${names.small}-typo` });
      const { id } = await world.ready('alpha-vm');
      await world.reason('beta-vm', 'ReferenceNotFound');
      await world.cloud.changePower(id, 'stop');
      await world.ready('alpha-vm', ({ history }) => expect(history).to.have.length(2));

      const account = `{account_namespace="${world.namespace}",account="default"}`;
      const samples = await eventually(async () => {
        const now = await scrape(url);
        expect(now).to.include({
          'drover_instances{phase="Running",reason="UpToDate",state="ready"}': 1,
          'drover_instances{phase="Pending",reason="ReferenceNotFound",state="stalled"}': 1,
          'drover_operation_duration_seconds_count{goal="Create",outcome="Succeeded"}': 1,
          'drover_operation_duration_seconds_count{goal="Update",outcome="Succeeded"}': 1,
          drover_drift_corrected_total: 1,
          // The create call and the start.
          'drover_cloud_requests_total{provider="OpenStack",method="POST",status="202"}': 2,
          [`drover_account_ready${account}`]: 1,
          [`drover_leftovers${account}`]: 0,
          'controller_runtime_reconcile_errors_total{controller="computeinstance"}': 0,
          'leader_election_master_status{name="drover"}': 1,
        });
        return now;
      });
      const queue = '{name="computeinstance",controller="computeinstance"}';
      expect(samples).to.include.keys(
        `drover_sweep_age_seconds${account}`,
        `workqueue_depth${queue}`,
        'process_resident_memory_bytes',
      );
      expect(samples[`workqueue_adds_total${queue}`]).to.be.at.least(
        samples[`workqueue_work_duration_seconds_count${queue}`],
      );
      expect(
        samples['controller_runtime_reconcile_total{controller="computeinstance",result="success"}'],
      ).to.be.above(0);
      expect(
        Object.keys(samples).filter((sample) => /alpha-vm|beta-vm/.test(sample) || sample.includes(id)),
      ).to.deep.equal([]);

      await world.delete('beta-vm');
      await world.gone('beta-vm');
      await eventually(async () =>
        expect(Object.keys(await scrape(url)).join()).not.to.include('ReferenceNotFound'),
      );
    },
  );
});
