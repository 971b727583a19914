# The scales make text, lines and dashes come out alike in every format.
if (format eq "svg") {
    set terminal svg size width, height noenhanced font text_font background "#FFFFFF" \
        rounded dashlength 1.2
}
if (format eq "png") {
    set terminal pngcairo size 2 * width, 2 * height noenhanced font text_font \
        fontscale 1.5 linewidth 2 pointscale 2 rounded dashlength 2.2
}
if (format eq "pdf") {
    set terminal pdfcairo size width / 72.0, height / 72.0 noenhanced font text_font \
        fontscale 0.75 linewidth 1 rounded dashlength 1.1 background "#FFFFFF"
}
set output "./" . name . "." . format
unset label
unset arrow
