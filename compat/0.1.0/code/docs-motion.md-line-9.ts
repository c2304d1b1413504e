import type { Room } from 'reckon-mesh'
declare const room: Room

room.configure({ smoother: 'cubic', blendMs: 150 }) // every setting is live
const plane = room.spawn({ position: { x: 0, y: 500, z: 0 }, predictor: 'constant-turn' })
plane.configure({ threshold: 1 })
