// The part of dygraphs that the page uses, for the type checker.

type DygraphGesture = (event: MouseEvent, graph: Dygraph, state: unknown) => void;

declare class Dygraph {
    static defaultInteractionModel: { mousedown: DygraphGesture };
    constructor(holder: HTMLElement, rows: unknown[][], options: Record<string, unknown>);
    destroy(): void;
    getArea(): Box;
    toDomXCoord(x: number): number;
    toDomYCoord(y: number): number;
    toDataXCoord(pixel: number): number;
}
