import { Canvas, useFrame } from '@react-three/fiber'
import { type ReactNode, type RefObject, StrictMode, useEffect, useRef } from 'react'
import { createRoot } from 'react-dom/client'
import type { Entity, Room } from 'reckon-mesh'
import { useEntity, useReplicas, useRoom } from 'reckon-mesh/react'
import { bindObject } from 'reckon-mesh/three'
import type { Mesh } from 'three'
import { showServerTrouble } from '../status.js'

function Ball({ ref, color }: { ref: RefObject<Mesh | null>; color: string }): ReactNode {
  return (
    <mesh ref={ref}>
      <sphereGeometry args={[0.5]} />
      <meshLambertMaterial color={color} />
    </mesh>
  )
}

function OwnBall({ room }: { room: Room }): ReactNode {
  const ref = useRef<Mesh>(null)
  const entity = useEntity(room, { position: { x: 0, y: 0.5, z: 0 } })
  useEffect(() => (ref.current && entity ? bindObject(ref.current, entity) : undefined), [entity])
  useEffect(() => {
    const radius = 2 + 4 * Math.random()
    return room.onStep((_dtS, timeMs) => {
      ref.current?.position.set(radius * Math.sin(timeMs / 1000), 0.5, radius * Math.cos(timeMs / 1000))
    })
  }, [room])
  return <Ball ref={ref} color="orange" />
}

function Replica({ entity }: { entity: Entity }): ReactNode {
  const ref = useRef<Mesh>(null)
  useEffect(() => (ref.current ? bindObject(ref.current, entity) : undefined), [entity])
  return <Ball ref={ref} color="skyblue" />
}

function Updater({ room }: { room: Room }): null {
  useFrame(() => room.update())
  return null
}

function Game({ room }: { room: Room }): ReactNode {
  const replicas = useReplicas(room)
  useEffect(() => showServerTrouble(room), [room])
  return (
    <>
      <Status text={`Your ball is orange. Balls from other windows: ${replicas.length}`} />
      <Canvas camera={{ position: [0, 9, 13], fov: 50 }}>
        <hemisphereLight args={[0xffffff, 0x202840, 3]} />
        <gridHelper args={[20, 20, 0x3a4560, 0x252d40]} />
        <Updater room={room} />
        <OwnBall room={room} />
        {replicas.map((entity) => (
          <Replica key={entity.id} entity={entity} />
        ))}
      </Canvas>
    </>
  )
}

function Status({ text }: { text: string }): ReactNode {
  return (
    <header>
      <p role="status">{text}</p>
    </header>
  )
}

function App(): ReactNode {
  const { room, error } = useRoom({ url: '/', room: 'react' })
  return room ? (
    <Game room={room} />
  ) : (
    <Status text={error ? `Could not join: ${error.message}` : 'Joining…'} />
  )
}

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
)
