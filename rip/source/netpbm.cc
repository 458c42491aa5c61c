#include "rip/source/netpbm.h"

#include <map>
#include <sstream>

#include "io/error.h"
#include "io/memory/memory.h"
#include "rip/source/decoder.h"
#include "rip/source/samples.h"

namespace pressfeed::rip {
namespace {

/// Empty if the text ends before the word is known to. Takes one white space after it.
std::string next_word(std::istringstream& text) {
    std::string word;
    while (text >> std::ws && text.peek() == '#') std::getline(text, word);
    return text >> word && text.get() != EOF ? word : "";
}

std::uint32_t number_of(const std::string& word) {
    if (word.empty() || word.size() > 9 || word.find_first_not_of("0123456789") != std::string::npos ||
        std::stoul(word) == 0)
        io::fail("damaged PAM or PNM header: a size is missing or is not a number above 0");
    return std::stoul(word);
}

class NetpbmDecoder final : public Decoder {
public:
    explicit NetpbmDecoder(File file) : file_(std::move(file)) {
        std::string text(NetpbmHeader::kMostBytes, '\0');
        text.resize(file_->read_some(0, {reinterpret_cast<std::uint8_t*>(text.data()), text.size()}));
        const std::optional<NetpbmHeader> header = NetpbmHeader::parse(text);
        if (!header) io::fail("the file is truncated");
        header_ = *header;
        image.size = header_.size;
        image.space = header_.space;
        Samples samples{.bits = header_.packed          ? 1
                                : header_.largest > 255 ? 16
                                                        : 8,
                        .per_pixel = static_cast<int>(header_.depth)};
        samples.take_colours(image.space, header_.packed);
        if (samples.per_pixel > channels(image.space)) samples.alpha = channels(image.space);
        converter_.emplace(samples, image);
        image.line_art = header_.largest == 1;
        block_rows = io::divide_up(std::size_t{256} << 10, image.row_bytes());
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        const std::size_t row_bytes = header_.row_bytes();
        if (converter_->needed()) stored_.resize(rows * row_bytes + Arranger::kSlackBytes);
        const io::Bytes bytes(converter_->needed() ? stored_.data() : out, rows * row_bytes);
        file_->read(header_.bytes + first_row * row_bytes, bytes);
        if (!header_.packed && header_.largest != 255) normalise(bytes);
        for (std::size_t y = 0; converter_->needed() && y < rows; ++y)
            converter_->convert(&bytes[y * row_bytes], out + y * image.row_bytes());
    }

private:
    /// To the full range, in this machine's byte order.
    void normalise(io::Bytes bytes) const {
        const std::uint32_t largest = header_.largest;
        if (largest < 255) {
            for (std::uint8_t& sample : bytes)
                sample = std::min(255U, (sample * 255U + largest / 2) / largest);
            return;
        }
        const std::span words(reinterpret_cast<std::uint16_t*>(bytes.data()), bytes.size() / 2);
        for (std::uint16_t& sample : words) sample = be16toh(sample);
        for (std::size_t i = 0; largest < 65535 && i < words.size(); ++i)
            words[i] = std::min(65535U, (words[i] * 65535U + largest / 2) / largest);
    }

    File file_;
    NetpbmHeader header_;
    std::optional<SampleConverter> converter_;
    std::vector<std::uint8_t> stored_;
};

}  // namespace

std::optional<NetpbmHeader> NetpbmHeader::parse(std::string_view bytes) {
    std::istringstream text{std::string(bytes.substr(0, kMostBytes))};
    const std::string magic = next_word(text);
    if (magic.empty() && bytes.size() < 3) return std::nullopt;
    if (magic != "P4" && magic != "P5" && magic != "P6" && magic != "P7")
        io::fail("it is not a binary PAM or PNM image");
    std::map<std::string, std::string> fields{{"DEPTH", magic == "P6" ? "3" : "1"}, {"MAXVAL", "1"}};
    for (const char* name : {"WIDTH", "HEIGHT", "MAXVAL"}) {
        if (magic != "P7" && (magic != "P4" || name[0] != 'M')) fields[name] = next_word(text);
    }
    for (std::string name; magic == "P7" && text && (name = next_word(text)) != "ENDHDR";)
        fields[name] = next_word(text);
    if (!text && bytes.size() >= kMostBytes) io::fail("damaged PAM or PNM header: it has no end");
    if (!text) return std::nullopt;

    NetpbmHeader header{static_cast<std::size_t>(text.tellg()),
                        {number_of(fields["WIDTH"]), number_of(fields["HEIGHT"])},
                        number_of(fields["DEPTH"]),
                        number_of(fields["MAXVAL"]),
                        magic == "P4"};
    const std::string& type = fields["TUPLTYPE"];
    if (header.depth >= 3) header.space = type.starts_with("CMYK") ? ColourSpace::cmyk : ColourSpace::rgb;
    if (header.largest > 65535 ||
        header.depth != channels(header.space) + (type.ends_with("_ALPHA") ? 1U : 0U))
        io::fail("a PAM with {} samples of up to {} and the type '{}' is not supported", header.depth,
                 header.largest, type);
    require_printable(header.size);
    return header;
}

std::unique_ptr<Decoder> open_netpbm(const File& file) { return std::make_unique<NetpbmDecoder>(file); }

}  // namespace pressfeed::rip
