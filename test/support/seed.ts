/** Picks the samples and the random cases. The same seed gives the same ones. */
export const SEED = Number(process.env.DROVER_FAULT_SEED ?? 1);
