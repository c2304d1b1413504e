/** What three.js, Rapier and habit call our options. No count of letters would find these. */
const SYNONYMS: Readonly<Record<string, string>> = {
  rotation: 'orientation',
  quaternion: 'orientation',
  translation: 'position',
  pos: 'position',
  speed: 'velocity',
  linvel: 'velocity',
  vel: 'velocity',
  angvel: 'angularVelocity',
  timestamp: 'timeMs',
  type: 'kind',
  data: 'fields',
  state: 'fields',
}

/** The known name that was most likely meant. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const synonym = known.find((each) => each === SYNONYMS[name])
  const distances = known.map((each) => editDistance(name.toLowerCase(), each.toLowerCase()))
  return synonym ?? known[distances.indexOf(Math.min(...distances))]
}

/** Levenshtein's: how many letters must be added, dropped or replaced. */
function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, j) => j)
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1]
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min((above[j] ?? 0) + Number(a[i] !== b[j]), (above[j + 1] ?? 0) + 1, (row[j] ?? 0) + 1))
    }
    above = row
  }
  return above[b.length] ?? 0
}
