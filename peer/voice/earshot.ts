/** A node speaks to at most this many peers at once, and hears at most as many. That is all of a default room. */
export const MAX_CALLS = 32
/** Whoever is heard already counts as this much nearer, so that a voice on the edge does not come and go. */
const HYSTERESIS = 1.15
/** In multiples of `fullVolumeWithin`. There a voice is 20 dB down. */
const CROWD_EARSHOT = 10

/** The `MAX_CALLS` nearest. Among equals, those that were chosen last time stay. */
export function chooseNearest<Item>(
  items: readonly Item[],
  distanceOf: (item: Item) => number,
  wasChosen: (item: Item) => boolean,
): Set<Item> {
  if (items.length <= MAX_CALLS) return new Set(items)
  const ranked = items.map((item) => {
    const stays = wasChosen(item)
    return { item, stays, distance: distanceOf(item) / (stays ? HYSTERESIS : 1) }
  })
  ranked.sort((a, b) => a.distance - b.distance || Number(b.stays) - Number(a.stays))
  return new Set(ranked.slice(0, MAX_CALLS).map(({ item }) => item))
}

/** A small room can afford to call everybody, however faint. */
export function defaultEarshot(peerCount: number, fullVolumeWithin: number): number {
  return peerCount < MAX_CALLS ? Infinity : CROWD_EARSHOT * fullVolumeWithin
}

export function isWithinEarshot(distance: number, earshot: number, wasWithin: boolean): boolean {
  return distance <= earshot * (wasWithin ? HYSTERESIS : 1)
}
