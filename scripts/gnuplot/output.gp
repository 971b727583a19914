# The scales make text, lines and dashes come out alike in every format.
if (format eq "svg") {
    set terminal svg size width, height noenhanced font text_font background "#FFFFFF" \
        rounded dashlength 1.2
}
if (format eq "png") {
    set terminal pngcairo size 1.5 * width, 1.5 * height noenhanced font text_font \
        fontscale 1.125 linewidth 1.5 pointscale 1.5 rounded dashlength 2.2
}
if (format eq "pdf") {
    set terminal pdfcairo size width / 72.0, height / 72.0 noenhanced font text_font \
        fontscale 0.75 linewidth 1.6 rounded dashlength 2.8 background "#FFFFFF"
}
set output "./" . name . "." . format
unset label
unset arrow
unset object
