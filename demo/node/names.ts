const BIRDS =
  'Avocet Crane Curlew Dunlin Egret Falcon Finch Gannet Heron Ibis Kestrel Kite Lark Linnet Merlin Oriole Osprey Petrel Plover Puffin Raven Robin Siskin Skua Snipe Swift Teal Tern Wren'

export function randomName(): string {
  const birds = BIRDS.split(' ')
  return `${birds[Math.floor(Math.random() * birds.length)]} ${10 + Math.floor(Math.random() * 90)}`
}
