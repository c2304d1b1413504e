// One run of one workload, in a process of its own: an earlier run's heap and compiled code would slow it.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { measureCost } from './entities.js'
import { measureRoom } from './room.js'

const [root = '.', json = ''] = process.argv.slice(2)
const { createSimulation } = await import(pathToFileURL(join(root, 'dist/sim/index.js')).href)
const workload = JSON.parse(json)
const measure = typeof workload === 'number' ? measureRoom : measureCost
console.log(JSON.stringify(measure(createSimulation, workload as never)))
