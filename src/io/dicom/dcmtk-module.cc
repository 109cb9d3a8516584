/* The table of dicom-module.h. No exception leaves this file. */
#include "config.h"
#include "io/dicom/compressed-frame.h"

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcostrmb.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/oflog/appender.h>
#include <dcmtk/oflog/spi/logevent.h>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

struct ConiferDicomFile {
  DcmFileFormat format;
  DcmItem *shared_groups;
  std::vector<DcmItem *> frame_groups;
  DcmPixelData *pixels;
  DcmPixelSequence *fragments;
};

namespace {

/* The decoders fill in for damaged data, and tell only the log. */
thread_local char complaint[256];

struct Listener : dcmtk::log4cplus::Appender {
  ~Listener () override {
    destructorImpl ();
  }
  void close () override {
  }
  void append (const dcmtk::log4cplus::spi::InternalLoggingEvent &event) override {
    /* Some scanners fill in a field that sequential JPEG does not use. */
    if (!g_str_has_prefix (event.getMessage ().c_str (), "Invalid SOS"))
      g_strlcpy (complaint, event.getMessage ().c_str (), sizeof complaint);
  }
};

struct Decoders {
  Decoders () {
    DcmRLEDecoderRegistration::registerCodecs ();
    DJDecoderRegistration::registerCodecs ();
  }
  ~Decoders () {
    DJDecoderRegistration::cleanup ();
    DcmRLEDecoderRegistration::cleanup ();
  }
};

/* The parser recurses into sequences without a limit, and looks at the stream's status at each level. */
struct ShallowStream : DcmInputFileStream {
  using DcmInputFileStream::DcmInputFileStream;
  const char *top = static_cast<char *> (__builtin_frame_address (0));
  OFCondition status () const override {
    if (top - static_cast<char *> (__builtin_frame_address (0)) > 64 << 10)
      return makeOFCondition (OFM_dcmdata, 0xffff, OF_error, "sequences are nested too deeply");
    return DcmInputFileStream::status ();
  }
};

void check (const char *cause) {
  if (cause != nullptr)
    throw std::runtime_error (cause);
}

void check (const OFCondition &status) {
  check (status.bad () ? status.text () : nullptr);
}

template <typename Work> auto attempt (char **cause, Work work) -> decltype (work ()) {
  try {
    return work ();
  } catch (const std::exception &exception) {
    if (cause != nullptr)
      *cause = g_strdup (exception.what ());
    return {};
  }
}

/* The dictionary is searched from end to end for a keyword. */
DcmTag find_tag (const char *keyword) {
  thread_local std::map<std::string, DcmTag> known;
  DcmTag &tag = known[keyword];
  if (tag == DCM_UndefinedTagKey)
    check (DcmTag::findTagFromName (keyword, tag));
  return tag;
}

bool is_jpeg_ls (E_TransferSyntax syntax) {
  return syntax == EXS_JPEGLSLossless || syntax == EXS_JPEGLSLossy;
}

ConiferDicomPixels find_pixels (ConiferDicomFile *file) {
  DcmDataset *data = file->format.getDataset ();
  E_TransferSyntax syntax = data->getOriginalXfer ();
  OFString kind;
  DcmElement *element = nullptr;
  if (file->format.getMetaInfo ()->findAndGetOFString (DCM_MediaStorageSOPClassUID, kind).bad ())
    data->findAndGetOFString (DCM_SOPClassUID, kind);
  data->findAndGetElement (DCM_PixelData, element);
  file->pixels = dynamic_cast<DcmPixelData *> (element);

  ConiferDicomPixels found = {};
  found.expected = kind.empty () || dcmIsImageStorageSOPClassUID (kind.c_str ());
  found.present = file->pixels != nullptr;
  found.syntax = DcmXfer (syntax).getXferName ();
  found.big_endian = syntax == EXS_BigEndianExplicit;
  found.decodable = true;
  if (!found.present)
    return found;
  if (file->pixels->getEncapsulatedRepresentation (syntax, nullptr, file->fragments).good ()) {
    found.n_fragments = MAX (file->fragments->card (), 1) - 1; /* the first item is a table of offsets */
    found.decodable = is_jpeg_ls (syntax) || DcmCodecList::canChangeCoding (syntax, EXS_LittleEndianExplicit);
    return found;
  }
  auto *source = dynamic_cast<const DcmInputFileStreamFactory *> (element->getInputStream ());
  found.n_bytes = element->getLengthField ();
  if (source != nullptr && DcmXfer (syntax).getByteOrder () == gLocalByteOrder)
    found.offset = source->getOffset ();
  return found;
}

ConiferDicomFile *open_file (const char *path, ConiferDicomPixels *pixels, char **cause) {
  return attempt (cause, [&] {
    auto file = std::make_unique<ConiferDicomFile> ();
    ShallowStream stream (path);
    file->format.transferInit ();
    check (file->format.read (stream));
    file->format.transferEnd ();

    DcmDataset *data = file->format.getDataset ();
    DcmSequenceOfItems *frames = nullptr;
    data->findAndGetSequenceItem (DCM_SharedFunctionalGroupsSequence, file->shared_groups);
    data->findAndGetSequence (DCM_PerFrameFunctionalGroupsSequence, frames);
    for (DcmObject *item = nullptr; frames != nullptr && (item = frames->nextInContainer (item)) != nullptr;)
      file->frame_groups.push_back (dynamic_cast<DcmItem *> (item));
    *pixels = find_pixels (file.get ());
    return file.release ();
  });
}

void close_file (ConiferDicomFile *file) {
  delete file;
}

DcmElement *find_in_groups (DcmItem *groups, const DcmTag &tag) {
  DcmElement *found = nullptr;
  for (DcmObject *group = nullptr;
       found == nullptr && groups != nullptr && (group = groups->nextInContainer (group)) != nullptr;)
    if (auto *item = dynamic_cast<DcmItem *> (group->nextInContainer (nullptr));
        item != nullptr && !group->getTag ().isPrivate ())
      item->findAndGetElement (tag, found);
  return found;
}

char *get_text (ConiferDicomFile *file, int frame, const char *keyword) {
  return attempt (nullptr, [&] {
    DcmTag tag = find_tag (keyword);
    bool has_groups = static_cast<size_t> (frame) < file->frame_groups.size ();
    DcmElement *element = has_groups ? find_in_groups (file->frame_groups[frame], tag) : nullptr;
    if (element == nullptr)
      element = find_in_groups (file->shared_groups, tag);
    if (element == nullptr)
      file->format.getDataset ()->findAndGetElement (tag, element);
    OFString text;
    if (element != nullptr && element->getLengthField () <= 1 << 20)
      element->getOFStringArray (text, OFFalse);
    return text.empty () ? nullptr : g_strstrip (g_strdup (text.c_str ()));
  });
}

/* With `whole` false, only the frame's first fragment. */
void read_fragments (DcmPixelSequence *fragments, int frame, int n_frames, bool whole, GByteArray *bytes) {
  Uint32 first, end = fragments->card ();
  check (DcmCodec::determineStartFragment (frame, n_frames, fragments, first));
  if (whole && frame + 1 < n_frames)
    check (DcmCodec::determineStartFragment (frame + 1, n_frames, fragments, end));
  for (Uint32 i = first; i < (whole ? end : first + 1); i++) {
    DcmPixelItem *item;
    Uint8 *data;
    check (fragments->getItem (item, i));
    check (item->getUint8Array (data));
    check (data == nullptr || item->getLength () > G_MAXINT - bytes->len ? "a fragment's length is wrong"
                                                                         : nullptr);
    g_byte_array_append (bytes, data, item->getLength ());
    item->compact ();
  }
}

gboolean decode (ConiferDicomFile *file, const ConiferDicomShape *shape, int frame, void *buffer,
                 size_t n_bytes, char **cause) {
  return attempt (cause, [&] {
    DcmDataset *data = file->format.getDataset ();
    E_TransferSyntax syntax = data->getOriginalXfer ();
    check (file->pixels == nullptr ? "the file has changed" : nullptr);
    if (file->fragments != nullptr) {
      g_autoptr (GByteArray) bytes = g_byte_array_new ();
      read_fragments (file->fragments, frame, shape->n_frames, is_jpeg_ls (syntax), bytes);
      check (is_jpeg_ls (syntax)         ? conifer_dicom_decode_jpeg_ls (bytes, shape, buffer, n_bytes)
             : syntax == EXS_RLELossless ? conifer_dicom_check_rle (bytes)
                                         : conifer_dicom_check_jpeg (bytes, shape));
      if (is_jpeg_ls (syntax))
        return true;
    }
    Uint32 fragment = 0;
    OFString colours;
    complaint[0] = '\0';
    check (file->pixels->getUncompressedFrame (data, frame, fragment, buffer, n_bytes, colours));
    check (file->fragments != nullptr && complaint[0] != '\0' ? complaint : nullptr);
    return true;
  });
}

GBytes *encode_header (const char *const (*attributes)[2], guint32 pixel_bytes, char **cause) {
  return attempt (cause, [&] {
    DcmFileFormat format;
    for (; (*attributes)[0] != nullptr; attributes++)
      check (format.getDataset ()->putAndInsertString (find_tag ((*attributes)[0]), (*attributes)[1]));
    check (format.getDataset ()->insertEmptyElement (DcmTag (DCM_PixelData, EVR_OW)));

    char buffer[4096];
    DcmOutputBufferStream stream (buffer, sizeof buffer);
    format.transferInit ();
    check (format.write (stream,
                         gLocalByteOrder == EBO_BigEndian ? EXS_BigEndianExplicit : EXS_LittleEndianExplicit,
                         EET_ExplicitLength, nullptr));
    format.transferEnd ();
    void *start;
    offile_off_t length;
    stream.flushBuffer (start, length);
    /* The header ends in the length of the pixel data, which were left empty. */
    memcpy (buffer + length - sizeof pixel_bytes, &pixel_bytes, sizeof pixel_bytes);
    return g_bytes_new (buffer, length);
  });
}

} // namespace

const ConiferDicomModule *conifer_dicom_module_entry (void) {
  static const ConiferDicomModule module = { CONIFER_VERSION, open_file, close_file,
                                             get_text,        decode,    encode_header };
  return attempt (nullptr, [] {
    auto log = dcmtk::log4cplus::Logger::getInstance ("dcmtk");
    log.setAdditivity (false); /* or it prints */
    log.setLogLevel (dcmtk::log4cplus::WARN_LOG_LEVEL);
    log.addAppender (dcmtk::log4cplus::SharedAppenderPtr (new Listener));
    dcmEnableUnknownVRConversion.set (OFTrue); /* for attributes that a relay has marked as of unknown type */
    static const Decoders decoders;
    return dcmDataDict.isDictionaryLoaded () ? &module : nullptr;
  });
}
