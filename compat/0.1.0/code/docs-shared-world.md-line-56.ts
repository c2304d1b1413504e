import type { Room } from 'reckon-mesh'
declare const room: Room

await room.addObject('lift', { position: { x: 0, y: 0, z: 0 } }) // false if it exists, so all may add it
await room.animateObject('lift', { to: { x: 0, y: 5, z: 0 }, durationMs: 2000 })
console.log(room.objects.get('lift')?.position) // read it every frame
