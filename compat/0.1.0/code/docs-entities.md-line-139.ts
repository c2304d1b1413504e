import type { Room } from 'reckon-mesh'
declare const room: Room

room.on('message', ({ from, data }) => console.log(from, data))
room.on('join', (peer) => room.send({ chat: 'welcome' }, { to: peer.id }))
room.send(new Uint8Array([1, 2, 3]), { reliable: false })
