import { joinRoom } from 'reckon-mesh'
import { bindObject, bindReplicas } from 'reckon-mesh/three'
import { createCube, drawFrames, scene } from '../stage.js'
import { rejoinAfterBack, showJoinFailure, showServerTrouble, showStatus } from '../status.js'

const cube = createCube('orange')
const otherCube = createCube('skyblue')
const radius = 2 + 4 * Math.random()
scene.add(cube)

const room = await joinRoom({ url: '/', room: 'three' }).catch(showJoinFailure)
rejoinAfterBack(room)
showServerTrouble(room)
bindObject(cube, room.spawn({ position: cube.position }))
bindReplicas(room, scene, () => otherCube.clone())

// Unlike frames, steps go on while the tab is hidden.
room.onStep((_dtS, timeMs) => {
  cube.rotation.y = timeMs / 1000
  cube.position.set(radius * Math.sin(cube.rotation.y), 0.5, radius * Math.cos(cube.rotation.y))
})

drawFrames((timeMs) => {
  room.update(timeMs)
  showStatus(`Your cube is orange. Cubes from other windows: ${room.replicas.size}`)
})
