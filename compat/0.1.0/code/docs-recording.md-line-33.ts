import type { Room } from 'reckon-mesh'
declare const room: Room

room.on('telemetry', (row) => console.log(row.name, (row.sentWireBytes * 1000) / row.durationMs, 'B/s'))
