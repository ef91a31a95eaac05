/** The site, the coverage and the flavor, none of which a VM can change. */
import { ambiguous, found, notFound } from '../../shared/names.ts';
import type { CreateArgs } from '../actions/build.ts';
import type { Survey } from '../survey.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

const OPERATOR = 'huaweiIec.coverage.operator';
const POLICY = 'huaweiIec.coverage.policy';
const DEFAULT_POLICY = 'centralize';

/** The site's pools of the spec's operator, or else of the VM's, where the site has that. */
export function poolsOf({ intent, vm, site }: Survey) {
  const pools = found(site)?.pools ?? [];
  const of = (name: string | undefined) => pools.filter(({ operator }) => operator?.name === name);
  const wanted = intent.spec.huaweiIec?.coverage?.operator;
  if (wanted !== undefined) return of(wanted);
  const inherited = of(vm?.raw.operator?.name);
  return inherited.length > 0 ? inherited : pools;
}

export function comparePlacement(sheet: Comparing): void {
  const { vm, intent, site, presentSite } = sheet.survey;
  const {
    machineType,
    zone,
    huaweiIec: { coverage: { operator, policy = DEFAULT_POLICY } = {} } = {},
  } = intent.spec;
  const { flavor = {}, operator: shown } = vm.raw;
  if (machineType !== undefined && machineType !== flavor.id && machineType !== flavor.name) {
    sheet.replace({ field: 'machineType', from: flavor.name || flavor.id, to: machineType });
  }
  const wantedSite = zone === undefined ? undefined : sheet.need('zone', site);
  if (wantedSite && presentSite && wantedSite !== presentSite)
    sheet.replace({ field: 'zone', from: presentSite.name, to: zone });

  // A server shows no policy, and may not show its operator.
  const present = shown?.name || intent.applied[OPERATOR];
  if (operator !== undefined && operator !== present)
    sheet.replace({ field: OPERATOR, from: present, to: operator });
  const from = intent.applied[POLICY] ?? DEFAULT_POLICY;
  if (policy !== from) sheet.replace({ field: POLICY, from, to: policy });
}

export function coverageOfNewVm(sheet: Worksheet): CreateArgs['coverage'] {
  const { operator: wanted, policy = DEFAULT_POLICY } = sheet.intent.spec.huaweiIec?.coverage ?? {};
  const site = sheet.need('zone', sheet.survey.site);
  const pools = poolsOf(sheet.survey);
  const operatorsOf = (some: typeof pools) => [...new Set(some.map(({ operator }) => operator?.name ?? ''))];
  const offered = operatorsOf(site?.pools ?? []);
  if (wanted !== undefined && pools.length === 0 && offered.length > 0) {
    sheet.need(
      OPERATOR,
      notFound(
        `operator at ${site?.name ?? ''} named`,
        wanted,
        offered.map((name) => ({ id: name, name })),
      ),
    );
  }
  if (operatorsOf(pools).length > 1)
    sheet.need(OPERATOR, ambiguous('the site has several operators', offered));
  return {
    siteId: site?.id ?? '',
    poolId: pools[0]?.pool_id,
    operator: wanted ?? pools[0]?.operator?.name,
    policy,
  };
}
