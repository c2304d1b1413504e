import { joinRoom, record } from 'reckon-mesh'

const room = await joinRoom({ name: 'Ada', telemetry: true })
const recorder = record(room, { motion: true })

// Play for a few minutes, then:
recorder.stop()
console.log(recorder.toCsv()) // the rows, for a spreadsheet
const json = JSON.stringify(recorder) // the rows and the motion

// In a browser, save it as a file:
const link = document.createElement('a')
link.href = URL.createObjectURL(new Blob([json]))
link.download = 'session.json'
link.click()
