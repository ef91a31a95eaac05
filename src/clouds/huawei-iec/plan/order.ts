/** Puts each item that has a former place back there, and the rest into the gaps, in their order. */
export function inFormerPlaces<Item>(items: Item[], placeOf: (item: Item) => number): Item[] {
  const ordered = items.filter((item) => placeOf(item) < 0);
  const placed = items.filter((item) => placeOf(item) >= 0).sort((a, b) => placeOf(a) - placeOf(b));
  for (const item of placed) ordered.splice(placeOf(item), 0, item);
  return ordered;
}
