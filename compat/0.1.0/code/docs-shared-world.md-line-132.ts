import type { Room } from 'reckon-mesh'
declare const room: Room

room.on('scheduled', ({ type, target, lateMs }) => console.log(type, target, lateMs))
await room.schedule({ type: 'lightning', atMs: room.now() + 3000, source: room.id, target: 'leader' })
