// A process of headless walkers, for real-room.ts. Arguments: the server's URL, how many, and a seed.
import { joinRoom } from 'reckon-mesh/node'
import { createRandom } from '../../sim/random.js'
import { SIGHT, STEP_MS, Walker } from './walker.js'

const [url, count, seed = ''] = process.argv.slice(2)
const random = createRandom(seed)
const walkers: (() => void)[] = []
for (let index = 0; index < Number(count); index++) {
  const walker = new Walker(random)
  const { position } = walker
  const room = await joinRoom({ url, visibility: { viewpoint: position, ...SIGHT } })
  walkers.push(() => {
    const entity = room.spawn({ position, preset: 'character' })
    room.onStep(() => {
      walker.step()
      entity.move({ position })
    }, 1000 / STEP_MS)
  })
}
for (const start of walkers) start()
console.log('walking')
