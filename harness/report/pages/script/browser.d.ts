// What browsers have, and the type checker's own list of them may lack.

interface Window {
    DecompressionStream: new (format: "deflate") => TransformStream<Uint8Array, Uint8Array>;
}
