// One run of one workload, in a process of its own: an earlier run's heap and compiled code would slow it.
import { measureCost } from './cpu.js'

console.log(JSON.stringify(measureCost(JSON.parse(process.argv[2] ?? ''))))
