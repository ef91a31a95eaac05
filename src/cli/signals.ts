/** Aborts on the first SIGINT, SIGTERM or SIGHUP. Later ones are ignored, so that the clean-up is not cut short. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort());
  return stop.signal;
}
