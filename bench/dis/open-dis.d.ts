declare module 'open-dis' {
  const openDis: {
    PduFactory: new () => { createPdu(datagram: ArrayBuffer): { entityLocation: { x: number } } }
  }
  export default openDis
}
