const BIRDS = [
  'Kestrel',
  'Swift',
  'Heron',
  'Osprey',
  'Merlin',
  'Tern',
  'Petrel',
  'Wren',
  'Ibis',
  'Lark',
  'Kite',
  'Plover',
]

export function randomName(): string {
  const bird = BIRDS[Math.floor(Math.random() * BIRDS.length)]
  return `${bird} ${10 + Math.floor(Math.random() * 90)}`
}
