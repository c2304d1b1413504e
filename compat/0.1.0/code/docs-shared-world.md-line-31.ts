import type { Room } from 'reckon-mesh'
declare const room: Room

const scores = room.share<Record<string, number>>('scores', {}, (state, { type, from }) =>
  type === 'goal' ? { ...state, [from]: (state[from] ?? 0) + 1 } : state,
)
room.on('transaction', ({ type, tick, from }) => console.log(type, tick, from, scores.value))
await room.transact('goal') // resolves when it has run here
