const BIRDS =
  'Avocet Crane Curlew Dunlin Egret Falcon Finch Gannet Heron Ibis Kestrel Kite Lark Linnet Merlin Oriole Osprey Petrel Plover Puffin Raven Robin Siskin Skua Snipe Swift Teal Tern Wren'

/** The same seed gives the same name. */
export function randomName(seed = String(Math.random())): string {
  const birds = BIRDS.split(' ')
  const hash = [...seed].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) % 1_000_003, 0)
  return `${birds[hash % birds.length]} ${10 + (hash % 90)}`
}
