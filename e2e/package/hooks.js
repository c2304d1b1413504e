// A page that uses every hook under StrictMode, and leaves what it last rendered on `window`.
import { createElement, StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { useEntity, useFields, usePeers, useReplicas, useRoom, useShared } from 'reckon-mesh/react'

window.renders = 0

function Game() {
  const { room } = useRoom({ url: '/', room: 'hooks' })
  window.me = useEntity(room, { position: { x: 0, y: 0, z: 0 }, fields: { hp: 100 } })
  window.shown = {
    peers: usePeers(room).map(({ name, link }) => `${name} ${link}`),
    hp: useFields(window.me)?.hp,
    theirHp: useFields(useReplicas(room)[0])?.hp ?? null,
    goals: useShared(room, 'goals', 0, (count, { type }) => count + Number(type === 'goal')),
  }
  window.renders += 1
  return null
}

createRoot(document.createElement('div')).render(createElement(StrictMode, null, createElement(Game)))
