import { joinRoom } from 'reckon-mesh'
import { z } from 'zod'

const room = await joinRoom({
  kinds: {
    car: { fields: z.object({ hp: z.number(), fuel: z.number() }), fieldThresholds: { fuel: 5 } },
    bird: { threshold: 2 },
  },
})
const car = room.spawn({ kind: 'car', position: { x: 0, y: 0, z: 0 }, fields: { hp: 100, fuel: 60 } })
car.setFields({ fuel: 59.8 }) // within its threshold, so it waits, 8 s at most

room.on('fields', (replica) => {
  if (replica.kind === 'car') console.log(replica.fields.hp) // a number
})
